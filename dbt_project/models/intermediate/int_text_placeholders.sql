with events as (
    select * from {{ source('landed', 'events') }}
)

select
    session_id,
    seq,
    concat_ws(
        ' ',
        '[TEXT]',
        case when {{ undoes('left(text, 300)') }} then '[undo]' end,
        case when {{ says_again('left(text, 300)') }} then '[again]' end
    ) as placeholder
from events
where text is not null and (author = 'human' or mark = 'signal')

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
        case when {{ says_again('left(text, 300)') }} then '[again]' end,
        case when {{ goes_ahead('left(text, 300)') }} then '[proceed]' end,
        case when mark = 'signal' and {{ names_check('left(text, 300)') }} then '[check]' end
    ) as placeholder
from events
where text is not null and (author = 'human' or mark = 'signal')
union all
select
    session_id,
    seq,
    array_to_string(
        ['[TEXT]', case when {{ disowns_failure('text') }} then '[unrelated]' end]
        || list_transform({{ claimed_checks('text') }}, lambda claim: '[passed ' || claim || ']'),
        ' '
    ) as placeholder
from events
where text is not null and author = 'agent'

-- Each human message, with the reply before it and the human's message before that.
create or replace temp table exchanges as
with in_context as (
    select
        session_id,
        seq,
        key,
        turn,
        author,
        text,
        coalesce(last_value(if(author = 'agent', nullif(text, ''), null) ignore nulls) over earlier, '')
            as context,
        coalesce(last_value(if(author = 'human', text, null) ignore nulls) over earlier, '') as previous
    from landed.events
    where thread = 'main' and author in ('human', 'agent')
    window earlier as (partition by session_id order by seq rows between unbounded preceding and 1 preceding)
)

select
    session_id,
    seq,
    key,
    text,
    context,
    previous,
    turn <= 1 and context = '' as is_first,
    md5(concat_ws(chr(31), is_first, text, context, previous)) as digest
from in_context
where author = 'human' and text is not null;

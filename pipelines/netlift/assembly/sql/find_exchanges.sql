-- Each human message, with the reply before it, the human's message before that, and what the agent just did.
create or replace temp table exchanges as
with first_calls as (
    select
        session_id,
        min(seq) as seq
    from landed.events
    where thread = 'main' and kind = 'call'
    group by session_id
),

steps as (
    select
        session_id,
        seq,
        key,
        turn,
        author,
        text,
        case
            when kind != 'call' then null
            when {{ is_plan_call('tool') }} then 'plan'
            when {{ is_edit_call('events') }} then 'edit'
        end as action
    from landed.events
    where thread = 'main'
),

in_context as (
    select
        * exclude (action),
        coalesce(last_value(if(author = 'agent', nullif(text, ''), null) ignore nulls) over earlier, '')
            as context,
        coalesce(last_value(if(author = 'human', text, null) ignore nulls) over earlier, '') as previous,
        -- A human message ends what the agent did before it.
        last_value(if(author = 'human', 'reply', action) ignore nulls) over earlier as action
    from steps
    where author in ('human', 'agent') or action is not null
    window earlier as (partition by session_id order by seq rows between unbounded preceding and 1 preceding)
),

placed as (
    select
        in_context.* exclude (action),  -- noqa: RF02
        -- Until a tool has been called, nothing says that the log would show one.
        if(first_calls.seq < in_context.seq, coalesce(in_context.action, 'reply'), '') as action,
        in_context.turn <= 1 and in_context.context = '' and (first_calls.seq < in_context.seq) is not true
            as is_first
    from in_context
    left join first_calls on in_context.session_id = first_calls.session_id
    where in_context.author = 'human' and in_context.text is not null
)

select
    session_id,
    seq,
    key,
    text,
    context,
    previous,
    action,
    is_first,
    -- A digest of what each classifier sees. A language model's labels were paid for, so keep its digest.
    md5(concat_ws(chr(31), is_first, text, context, previous)) as llm_digest,
    md5(llm_digest || action) as digest
from placed;

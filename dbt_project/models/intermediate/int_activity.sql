with sessions as (
    select * from {{ ref('stg_sessions') }}
),

events as (
    select * from {{ ref('stg_events') }}
),

by_model as (
    select
        sessions.session_id,
        coalesce(events.model, sessions.declared_model) as model,
        min(events.seq) filter (where events.is_main and events.is_agent) as first_reply,
        max(events.seq) filter (where events.is_main and events.is_agent) as last_reply,
        max(events.seq) filter (where events.is_main and events.mark = 'state') as last_state,
        arg_max(upper(trim(events.value)), events.seq)
        filter (where events.is_main and events.mark = 'state') as state,
        max(events.seq) as last_seq,
        count(events.ts) as timed_events,
        count(events.text) filter (where events.is_agent) as worded_replies,
        count(*) filter (where events.is_main and events.is_human) as human_turns,
        count(*) filter (where events.is_main and events.kind = 'call') as tool_calls,
        count(*) filter (where events.is_main and events.is_shell) as shell_calls,
        sum(events.input_tokens) as input_tokens,
        sum(events.output_tokens) as output_tokens,
        sum(events.cache_read_tokens) as cache_read_tokens,
        sum(events.cache_write_tokens) as cache_write_tokens
    from sessions
    left join events on sessions.session_id = events.session_id
    group by all
)

select
    session_id,
    arg_min(model, first_reply) as first_model,
    arg_max(model, last_reply) as last_model,
    count(model) filter (where first_reply is not null) as models_used,
    arg_max(state, last_state) as final_state,
    max(last_seq) as last_seq,
    sum(timed_events) > 0 as has_times,
    sum(worded_replies) > 0 as shows_replies,
    sum(human_turns)::bigint as human_turns,
    sum(tool_calls)::bigint as tool_calls,
    sum(shell_calls)::bigint as shell_calls,
    try_cast(sum(input_tokens) as bigint) as input_tokens,
    try_cast(sum(output_tokens) as bigint) as output_tokens,
    try_cast(sum(cache_read_tokens) as bigint) as cache_read_tokens,
    try_cast(sum(cache_write_tokens) as bigint) as cache_write_tokens
from by_model
group by session_id

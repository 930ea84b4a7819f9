{{ config(materialized='work_table') }}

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
        arg_max(events.value, events.seq) filter (where events.is_main and events.mark = 'state') as state,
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
    from events
    inner join sessions on events.session_id = sessions.session_id
    group by all
)

select
    sessions.session_id,
    arg_min(by_model.model, by_model.first_reply) as first_model,
    arg_max(by_model.model, by_model.last_reply) as last_model,
    count(by_model.model) filter (where by_model.first_reply is not null) as models_used,
    upper(trim(arg_max(by_model.state, by_model.last_state))) as final_state,
    max(by_model.last_seq) as last_seq,
    coalesce(sum(by_model.timed_events), 0) > 0 as has_times,
    coalesce(sum(by_model.worded_replies), 0) > 0 as shows_replies,
    coalesce(sum(by_model.human_turns), 0)::bigint as human_turns,
    coalesce(sum(by_model.tool_calls), 0)::bigint as tool_calls,
    coalesce(sum(by_model.shell_calls), 0)::bigint as shell_calls,
    try_cast(sum(by_model.input_tokens) as bigint) as input_tokens,
    try_cast(sum(by_model.output_tokens) as bigint) as output_tokens,
    try_cast(sum(by_model.cache_read_tokens) as bigint) as cache_read_tokens,
    try_cast(sum(by_model.cache_write_tokens) as bigint) as cache_write_tokens
from sessions
left join by_model on sessions.session_id = by_model.session_id
group by sessions.session_id

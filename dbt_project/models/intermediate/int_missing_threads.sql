with sessions as (
    select * from {{ ref('stg_sessions') }}
),

events as not materialized (
    select * from {{ ref('stg_events') }}
),

-- Older logs do not name the sub-agent, and only the name of a harness's tool shows that one ran.
delegations as (
    select
        events.session_id,
        events.subagent
    from events
    inner join sessions on events.session_id = sessions.session_id
    where
        events.subagent is not null
        or (
            events.tool in (
                'Task', 'Agent', 'task', 'agent', 'spawn_agent', 'invoke_agent', 'runSubagent', 'new_task'
            )
            and events.status = 'ok'
            and (sessions.components ->> 'harness') is not null
            and sessions.source_format != 'native'
        )
),

threads as (
    select distinct
        session_id,
        thread
    from events
    where not is_main and thread != 'advisor' and coalesce(input_tokens, output_tokens) is not null
),

paired as (
    select
        coalesce(delegations.session_id, threads.session_id) as session_id,
        delegations.session_id is not null as was_started,
        delegations.subagent is not null as is_named,
        threads.thread is not null as was_found
    from delegations
    full join threads on delegations.session_id = threads.session_id and delegations.subagent = threads.thread
)

select session_id from paired
group by session_id
having
    bool_or(is_named and not was_found)
    or count(*) filter (where was_started and not is_named) > count(*) filter (where not was_started)
union distinct
select session_id from sessions
where lacks_parent
union distinct
-- Copilot states a reply's input late, or only for the last of several.
select session_id from events
where is_main and output_tokens is not null and input_tokens is null

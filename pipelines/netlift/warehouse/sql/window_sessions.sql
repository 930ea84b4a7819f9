with call_counts as (
    select
        session_id,
        count(*) as calls,
        count(*) filter (where outcome = 'unknown') as unknown_calls
    from tool_calls
    group by session_id
)

select
    positions.position,
    sessions.population,
    sessions.model,
    sessions.user_key,
    sessions.project,
    sessions.task_category,
    sessions.task_kind,
    sessions.complexity,
    sessions.stratum,
    sessions.week,
    sessions.split_phase,
    sessions.session_date,
    sessions.started_at,
    sessions.ended_at,
    sessions.in_window,
    sessions.source_format,
    sessions.first_model,
    sessions.last_model,
    sessions.model_family,
    sessions.model_version,
    sessions.human_turns,
    sessions.complexity_score::double as complexity_score,
    coalesce(sessions.ended_at >= $idle_before::timestamp, false) as may_be_running,
    coalesce(call_counts.calls, 0) as calls,
    coalesce(call_counts.unknown_calls, 0) as unknown_calls
from window_sessions as sessions
inner join positions on sessions.session_id = positions.session_id
left join call_counts on sessions.session_id = call_counts.session_id

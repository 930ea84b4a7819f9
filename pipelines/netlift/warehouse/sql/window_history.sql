-- Each user's count and total of each metric before their first assignment.
with entered as (
    select
        sessions.user_key,
        min(sessions.started_at) as assigned_at
    from known_sessions as sessions
    inner join assignments on sessions.session_id = assignments.session_id
    group by sessions.user_key
    having count(sessions.started_at) = count(*)
)

select
    sessions.user_key,
    session_metrics.metric,
    count(*) as n,
    -- Decimals add up to the same sum in any order.
    sum(try_cast(session_metrics.value as decimal(18, 6)))::double as total
from known_sessions as sessions
inner join entered on sessions.user_key = entered.user_key
inner join session_metrics on sessions.session_id = session_metrics.session_id
where
    sessions.population = 'live'
    and coalesce(sessions.ended_at, sessions.started_at) < entered.assigned_at
    and try_cast(session_metrics.value as decimal(18, 6)) is not null
group by all

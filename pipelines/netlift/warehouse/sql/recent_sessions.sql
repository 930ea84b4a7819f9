select
    session_id,
    model,
    started_at,
    user_key,
    complexity_score::double as complexity_score,
    concat_ws('|', source, coalesce(task_type, task_category), complexity) as work,
    min(started_at) over (partition by model) as first_seen
from sessions
where population = 'live' and model is not null and started_at is not null
qualify started_at >= max(started_at) over () - to_days($days::integer)

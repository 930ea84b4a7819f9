-- The live sessions of the last days, oldest first, with a column for each metric.
with chosen as (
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
),

wide as (
    select
        session_metrics.session_id,
        {{ columns }}  -- noqa: RF02
    from session_metrics
    inner join chosen on session_metrics.session_id = chosen.session_id
    where session_metrics.value is not null
    group by session_metrics.session_id
)

select * from chosen  -- noqa: AM04, RF02
left join wide using (session_id)  -- noqa: ST07
order by chosen.started_at nulls first, chosen.session_id

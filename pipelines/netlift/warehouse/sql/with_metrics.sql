-- A query's sessions, oldest first, with a column for each metric.
-- sqlfluff:templater:jinja:context:query:select * from sessions
with chosen as ({{ query }}),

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

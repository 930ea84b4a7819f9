insert into intraday_metrics by name
with newest as (
    select max(session_date) as session_date from sessions
    where population = 'live'
)

select
    sessions.session_date,
    sessions.model,
    session_metrics.metric,
    count(*) as n,
    round(avg(session_metrics.value), 12) as rate,
    true as provisional
from sessions
inner join session_metrics on sessions.session_id = session_metrics.session_id
inner join newest on sessions.session_date >= newest.session_date - 1
where sessions.population = 'live' and session_metrics.value is not null
group by all
order by all

-- `place` counts from 0 in the list of metrics.
with places as (
    select
        unnest($metrics::varchar[]) as metric,
        unnest(range(len($metrics::varchar[])))::integer as place
)

select
    positions.position,
    places.place,
    session_metrics.value::double as value
from session_metrics
inner join positions on session_metrics.session_id = positions.session_id
inner join places on session_metrics.metric = places.metric
where session_metrics.value is not null

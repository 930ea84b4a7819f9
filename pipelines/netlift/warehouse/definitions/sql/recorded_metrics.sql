-- A file overrides those whose names sort before it, as in the other side tables.
create table own.main.recorded_metrics as
with entries as (
    select
        session_id,
        file,
        unnest(map_keys(metrics::json::map (varchar, double))) as metric,
        unnest(map_values(metrics::json::map (varchar, double))) as value
    from side_rows
    where metrics is not null
)

select
    session_id,
    metric,
    arg_max(value, file) as value
from entries
group by session_id, metric

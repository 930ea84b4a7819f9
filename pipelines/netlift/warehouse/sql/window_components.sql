with entries as (
    select
        session_id,
        unnest(map_keys(components::json::map (varchar, varchar))) as name,
        unnest(map_values(components::json::map (varchar, varchar))) as value
    from window_sessions
)

select
    session_id,
    name,
    value
from entries
where name <> 'model' and value is not null

with entries as (
    select
        positions.position,
        unnest(map_keys(sessions.components::json::map (varchar, varchar))) as name,
        unnest(map_values(sessions.components::json::map (varchar, varchar))) as value
    from window_sessions as sessions
    inner join positions on sessions.session_id = positions.session_id
)

select
    position,
    name,
    value
from entries
where name <> 'model' and value is not null

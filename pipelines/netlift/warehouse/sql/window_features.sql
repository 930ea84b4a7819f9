-- The numeric features that most sessions have.
with entries as (
    select
        positions.position,
        unnest(map_keys(sessions.features::json::map (varchar, varchar))) as name,
        unnest(map_values(sessions.features::json::map (varchar, varchar))) as text
    from window_sessions as sessions
    inner join positions on sessions.session_id = positions.session_id
),

numbers as (
    select
        position,
        name,
        try_cast(text as double) as value
    from entries
    where abs(try_cast(text as double)) < 1e100
),

commonest as (
    select name from numbers
    group by name
    order by count(*) desc, name asc
    limit $most_features
)

select numbers.* from numbers
inner join commonest on numbers.name = commonest.name

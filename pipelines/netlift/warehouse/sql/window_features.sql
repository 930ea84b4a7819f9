-- The numeric features that most sessions have.
with entries as (
    select
        session_id,
        unnest(map_keys(features::json::map (varchar, varchar))) as name,
        unnest(map_values(features::json::map (varchar, varchar))) as text
    from window_sessions
),

numbers as (
    select
        session_id,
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

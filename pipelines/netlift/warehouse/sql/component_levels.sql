with entries as (
    select
        unnest(map_keys(components::map (varchar, varchar))) as component,
        unnest(map_values(components::map (varchar, varchar))) as level
    from sessions
),

splits as (
    select distinct
        component,
        split
    from assignments
)

select
    'model' as component,
    model as level
from sessions
where model is not null
union
select
    component,
    level
from entries
where level is not null
union
select
    component,
    unnest(json_keys(split)) as level
from splits
union
select
    component,
    arm as level
from assigned_units
where not has_session

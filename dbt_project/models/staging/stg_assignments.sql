{{ config(materialized='work_table') }}

with sessions as (
    select * from {{ source('landed', 'sessions') }}
),

parsed as (
    select
        session_id,
        from_json(
            assignments,
            '[{"component": "varchar", "experiment": "varchar", "arm": "varchar", "unit": "varchar",
            "split": "map(varchar, double)", "propensity": "double"}]'
        ) as items
    from sessions
    where assignments is not null
),

listed as (
    select
        session_id,
        generate_subscripts(items, 1) as place,
        unnest(items, max_depth := 2) as fields
    from parsed
),

first_of_component as (
    select
        * exclude (component),
        coalesce(component, 'model') as component
    from listed
    where arm is not null
    qualify row_number() over (partition by session_id, coalesce(component, 'model') order by place) = 1
)

select
    session_id,
    component,
    experiment,
    arm,
    unit,
    split,
    propensity
from first_of_component

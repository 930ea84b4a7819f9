with with_level as (
    select
        *,
        case $component
            when 'model' then model
            else map_extract_value(components::map (varchar, varchar), $component)
        end as level
    from sessions
    where session_date is null or session_date <= $as_of
)

select
    with_level.session_id,
    with_level.level,
    with_level.population,
    with_level.started_at,
    with_level.week,
    with_level.user_key,
    with_level.task_id,
    with_level.task_category,
    with_level.stratum,
    with_level.source_format,
    with_level.model,
    with_level.complexity_score::double as complexity_score,
    with_level.components::varchar as components,
    assignments.experiment,
    assignments.arm,
    assignments.unit,
    assignments.split::varchar as split,
    assignments.propensity::double as propensity
from with_level
left join assignments on with_level.session_id = assignments.session_id and assignments.component = $component
where with_level.level is not null

select
    experiment,
    arm as level,
    split::varchar as split,
    propensity,
    assigned_at
from assigned_units
where not has_session and component = $component and (assigned_at is null or assigned_at::date <= $as_of)
qualify row_number() over (partition by experiment, unit, unit_key order by assigned_at, arm, split) = 1

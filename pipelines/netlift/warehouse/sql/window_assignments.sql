select
    positions.position,
    assignments.component,
    assignments.experiment,
    assignments.arm,
    assignments.unit,
    assignments.split::varchar as split,
    assignments.propensity::double as propensity
from assignments
inner join positions on assignments.session_id = positions.session_id

select
    assignments.session_id,
    assignments.component,
    assignments.experiment,
    assignments.arm,
    assignments.unit,
    assignments.split::varchar as split,
    assignments.propensity::double as propensity
from assignments
inner join window_sessions on assignments.session_id = window_sessions.session_id

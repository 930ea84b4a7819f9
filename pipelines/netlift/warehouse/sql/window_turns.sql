select
    turns.session_id,
    turns.turn,
    turns.model,
    turns.prior_corrections,
    turns.prior_complaints,
    turns.prior_failures,
    turns.prior_calls,
    turns.previous_verdict,
    turns.confirmed,
    turns.praised,
    turns.corrected,
    turns.complained,
    turns.shell_good,
    turns.shell_bad
from turns
inner join window_sessions on turns.session_id = window_sessions.session_id
where turns.model is not null

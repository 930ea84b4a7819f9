select
    positions.position,
    turns.turn::integer as turn,
    turns.model,
    turns.prior_corrections::integer as prior_corrections,
    turns.prior_complaints::integer as prior_complaints,
    turns.prior_failures::integer as prior_failures,
    turns.prior_calls::integer as prior_calls,
    turns.previous_verdict,
    turns.confirmed,
    turns.praised,
    turns.corrected,
    turns.complained,
    turns.shell_good::integer as shell_good,
    turns.shell_bad::integer as shell_bad
from turns
inner join positions on turns.session_id = positions.session_id
where turns.model is not null

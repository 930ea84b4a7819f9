-- The columns added here are for the disclosure rule.
with sized as (
    select
        *,
        'live' as population,
        least(n_baseline, n_candidate) as smaller_arm
    from verdicts
)

select
    verdict,
    candidate,
    baseline,
    reason,
    coalesce({{ may_show }}, false) as may_show
from sized
order by experiment, candidate, baseline

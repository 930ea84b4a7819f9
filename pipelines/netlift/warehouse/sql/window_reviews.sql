-- By how much a review changed each metric of a session.
with reviewed as (
    select distinct
        session_id,
        probability
    from reviews
)

select
    reviewed.session_id,
    reviewed.probability,
    reviewed_metrics.metric,
    coalesce(reviewed_metrics.value - reviewed_metrics.predicted, 0) as error
from reviewed
inner join reviewed_metrics on reviewed.session_id = reviewed_metrics.session_id

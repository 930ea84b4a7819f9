-- By how much a review changed each metric of a session.
with reviewed as (
    select distinct
        session_id,
        probability
    from reviews
)

select
    positions.position,
    reviewed.probability,
    reviewed_metrics.metric,
    coalesce(reviewed_metrics.value - reviewed_metrics.predicted, 0) as error
from reviewed
inner join reviewed_metrics on reviewed.session_id = reviewed_metrics.session_id
inner join positions on reviewed.session_id = positions.session_id

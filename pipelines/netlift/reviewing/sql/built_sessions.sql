-- What the main build holds of the reviewed sessions. Any change in their records changes `records`.
with records as (
    select
        session_id,
        bit_xor(fragment_id) as records
    from state.fragments
    where session_id in (select counted.session_id from counted)
    group by session_id
)

select
    session_metrics.session_id,
    session_metrics.metric,
    session_metrics.value as predicted,
    records.records
from session_metrics
inner join records on session_metrics.session_id = records.session_id
order by session_metrics.session_id, session_metrics.metric

{{ config(materialized='table') }}

with sessions as (
    select * from {{ ref('sessions') }}
),

by_model as (
    select
        model,
        count(*) as sessions,
        count(*) filter (where cost_is_partial) as partial_sessions,
        -- A partial cost is too low, so this is the least that the mean can be.
        avg(cost_usd) as least_mean,
        avg(cost_usd) filter (where not cost_is_partial) as mean_of_whole
    from sessions
    where model is not null and cost_usd is not null
    group by model
),

compared as (
    select
        *,
        partial_sessions / sessions as share,
        nullif(sum(sessions) over () - sessions, 0) as other_sessions,
        (sum(partial_sessions) over () - partial_sessions) / other_sessions as others_share,
        sum(partial_sessions) over () / sum(sessions) over () as pooled
    from by_model
)

select
    model,
    sessions,
    share,
    others_share
from compared
where
    least_mean > 1.05 * mean_of_whole
    and share - others_share > 0.05
    and share - others_share > 2.5 * sqrt(pooled * (1 - pooled) * (1 / sessions + 1 / other_sessions))

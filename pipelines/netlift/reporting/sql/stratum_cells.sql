-- Each shown level's result in each stratum, weighted by its sessions, ready to be pooled.
-- A rate beside its distance from the average would reveal a withheld level's, so only one is given.
-- Decimals add up to the same sum in any order.
-- sqlfluff:templater:jinja:context:window_sessions:select 1
with window_sessions as ({{ window_sessions }}),

strata as (
    select
        stratum,
        min(task_category) as task_category,
        min(complexity) as complexity,
        min(week) filter (where population = 'live') as week
    from window_sessions
    where model is not null
    group by stratum
)

select
    effects.population,
    effects.component,
    effects.scope,
    effects.level,
    strata.task_category,
    strata.complexity,
    strata.week,
    effects.n,
    effects.n_users,
    if(shown.compared, null, effects.n * effects.rate)::decimal(38, 9) as weighted_rate,
    if(shown.compared, effects.n * effects.net_improvement, null)::decimal(38, 9) as weighted_effect
from stratum_effects as effects
inner join shown
    on
        (effects.population, effects.component, effects.scope, effects.level, effects.metric)
        = (shown.population, shown.component, shown.scope, shown.level, shown.metric)
inner join strata on effects.stratum = strata.stratum

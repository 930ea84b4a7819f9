-- Each level against the version before it, listed under both.
select
    population,
    component,
    scope,
    unnest([level, other]) as listed_under,
    level,
    other,
    net_improvement,
    ci_low,
    ci_high
from comparisons
where
    metric = 'overall'
    and is_successor
    and status = 'ok'
    and (population, component, scope, level) in (
        select (shown.population, shown.component, shown.scope, shown.level) from shown
    )
    and (population, component, scope, other) in (
        select (shown.population, shown.component, shown.scope, shown.level) from shown
    )
order by all

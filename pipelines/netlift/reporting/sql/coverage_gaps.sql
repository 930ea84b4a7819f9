-- Parts of the overall score that a level's logs measure more or less often than the others'.
select
    population,
    component,
    scope,
    level,
    metric
from signal_coverage
where
    flagged
    and (
        metric = 'unknown_calls'
        or (population, component, scope, metric) in (
            select (weights.population, weights.component, weights.scope, weights.metric)
            from metric_weights as weights
            where weights.score = 'overall'
        )
    )
order by all

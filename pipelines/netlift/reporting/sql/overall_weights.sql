select
    population,
    component,
    scope,
    metric,
    weight,
    source
from metric_weights
where score = 'overall'
order by weight desc, metric asc

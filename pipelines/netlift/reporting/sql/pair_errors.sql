-- `margin` is the longer half of the interval.
select
    population,
    component,
    scope,
    metric,
    level,
    other,
    net_improvement,
    coalesce(se, 0) as se,
    coalesce(greatest(ci_high - net_improvement, net_improvement - ci_low), 0) as margin,
    coalesce(significant, false)::integer as is_significant
from comparisons
where status = 'ok'

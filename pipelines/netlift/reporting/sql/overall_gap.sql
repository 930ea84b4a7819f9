select
    net_improvement,
    ci_low,
    ci_high
from comparisons
where
    (population, component, scope, level, other) = ($population, $component, $scope, $level, $other)
    and metric = 'overall'
    and status = 'ok'

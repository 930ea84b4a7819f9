select
    kind,
    split_by,
    level,
    status,
    effect
from self_checks
where population = $population and component = $component and scope = $scope

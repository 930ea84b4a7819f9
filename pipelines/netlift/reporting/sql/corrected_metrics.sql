select distinct
    corrected_by,
    metric
from leaderboard
where population = $population and component = $component and scope = $scope and corrected_by is not null
order by metric != 'overall', metric

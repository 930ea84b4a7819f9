-- A board's overall scores in the last earlier report with the same window, if it defined overall alike.
with previous as (
    select *
    from leaderboard_history
    where
        (population, component, scope, metric) = ($population, $component, $scope, 'overall')
        and as_of < $as_of
        and window_days is not distinct from $days
    qualify as_of = max(as_of) over ()
)

select
    as_of,
    level,
    net_improvement,
    rank_worst,
    baseline
from previous
where
    {{ may_show }}
    and overall_version is not distinct from (select max(today.overall_version) from leaderboard as today)
order by level

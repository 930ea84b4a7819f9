-- Earlier overall scores that can be set beside today's: the same window, baseline and definition.
select
    population,
    component,
    scope,
    level,
    as_of,
    net_improvement,
    ci_low,
    ci_high
from leaderboard_history
where
    metric = 'overall'
    and status = 'ok'
    and {{ may_show }}
    and as_of <= $as_of::date
    and window_days is not distinct from $days::integer
    and overall_version is not distinct from (select max(today.overall_version) from leaderboard as today)
    and (population, component, scope, level, baseline) in (
        select (today.population, today.component, today.scope, today.level, today.baseline)
        from leaderboard as today
    )
qualify row_number() over (partition by population, component, scope, level order by as_of desc) <= $points
order by as_of

-- Each level against the version before it, listed under both.
with shown_rows as (
    select (population, component, scope, metric, level) as row_key from leaderboard
    where {{ may_show }}
)

select
    population,
    component,
    scope,
    unnest([level, other]) as listed_under,
    level,
    other,
    metric,
    net_improvement,
    ci_low,
    ci_high,
    significant
from comparisons
where
    is_successor
    and status = 'ok'
    and (population, component, scope, metric, level) in (select shown_rows.row_key from shown_rows)
    and (population, component, scope, metric, other) in (select shown_rows.row_key from shown_rows)
order by all

-- The table has no count of users, so a public report shows benchmarks only.
select
    population,
    component,
    scope,
    level,
    missing_share
from signal_coverage
where metric = 'unknown_calls' and (population = 'benchmark' or not $public)

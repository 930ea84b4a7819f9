-- The comparisons whose baseline counts a level that may not be shown.
select
    as_of,
    population,
    component,
    scope,
    metric
from {{ table }}
where
    status = 'ok'
    and not {{ may_show }}
    and (baseline in ('uniform', 'traffic', 'others') or list_contains(string_split(baseline, ' + '), level))

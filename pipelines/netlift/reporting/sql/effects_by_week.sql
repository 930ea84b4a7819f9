-- sqlfluff:templater:jinja:context:cells:select 1
with cells as ({{ cells }})

select
    population,
    component,
    scope,
    level,
    week,
    sum(n)::bigint as sessions,
    sum(weighted_rate)::double / sum(n) as rate,
    sum(weighted_effect)::double / sum(n) filter (where weighted_effect is not null) as net_improvement
from cells
where week is not null
group by population, component, scope, level, week
having {{ may_show }}
qualify row_number() over (partition by population, component, scope, level order by week desc) <= $points
order by week

-- sqlfluff:templater:jinja:context:cells:select 1
with cells as ({{ cells }})

select
    population,
    component,
    scope,
    level,
    task_category,
    complexity,
    sum(n)::bigint as sessions,
    sum(weighted_rate)::double / sum(n) as rate,
    sum(weighted_effect)::double / sum(n) filter (where weighted_effect is not null) as net_improvement
from cells
group by population, component, scope, level, task_category, complexity
having {{ may_show }}
order by task_category, list_position(['low', 'medium', 'high'], complexity)

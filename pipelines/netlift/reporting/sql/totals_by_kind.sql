-- Sums `amounts`, which has session_id, kind and amount, for each level on each board.
-- sqlfluff:templater:jinja:context:window_sessions:select 1
-- sqlfluff:templater:jinja:context:amounts:select 1
with window_sessions as ({{ window_sessions }}),

amounts as ({{ amounts }}),

scoped as (
    select
        *,
        {{ scope_names }} as scopes
    from window_sessions
    where model is not null
),

-- Sessions that are alike are merged first, since each counts on several boards.
merged as (
    select
        sessions.population,
        sessions.model,
        sessions.components,
        sessions.scopes,
        amounts.kind,
        if($public, sessions.user_key, null) as user_key,
        count(*) as n,
        sum(amounts.amount) as amount
    from scoped as sessions
    inner join amounts on sessions.session_id = amounts.session_id
    group by all
),

components as (select distinct component from shown),

by_board as (
    select
        merged.*,
        components.component,
        unnest(merged.scopes) as scope,
        if(
            components.component = 'model',
            merged.model,
            (merged.components::json::map (varchar, varchar))[components.component]
        ) as level
    from merged
    cross join components
)

select
    population,
    component,
    scope,
    level,
    kind,
    sum(amount)::bigint as total
from by_board
group by population, component, scope, level, kind
having {{ may_show }}
order by total desc, kind asc

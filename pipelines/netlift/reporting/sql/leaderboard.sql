-- Live sessions, models, all tasks and the overall score come first.
select *  -- noqa: AM04
from leaderboard
where {{ may_show }}
order by
    population <> 'live', component <> 'model', component, scope <> 'all', scope,
    metric <> 'overall', metric, rank, level

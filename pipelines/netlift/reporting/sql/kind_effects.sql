-- One level's estimates, in the kinds of task where every level may be shown. The commonest come first.
with shown as (
    select * from kind_effects
    where population = $population and component = $component and scope = $scope and status = 'ok'
    qualify bool_and({{ may_show }}) over (partition by task_kind)
)

select
    task_kind,
    net_improvement,
    ci_low,
    ci_high
from shown
where level = $level
order by n desc, task_kind asc

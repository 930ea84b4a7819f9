-- A version or a model can be flagged, or cleared, long after its sessions were built. So the build keeps
-- their values, and this view hides them.
drop view if exists measured_metrics;
alter view session_metrics rename to measured_metrics;

create view session_metrics as
with patterns as (
    select
        harness,
        harness_version,
        week,
        unnest(string_split(withholds, ' ')) as pattern
    from format_changes
),

-- A workspace's own signal goes with the built-in metric that rests on the same records.
resting as (
    select
        metric,
        metric as withheld_with
    from metrics
    union all
    select
        name as metric,
        withheld_with
    from definitions
),

falsified as (
    select distinct
        patterns.harness,
        patterns.harness_version,
        patterns.week,
        resting.metric
    from patterns
    inner join resting on resting.withheld_with glob patterns.pattern
),

withheld as (
    select
        sessions.session_id,
        falsified.metric
    from sessions
    inner join falsified
        on
            falsified.harness
            = if(sessions.source_format = 'atif', sessions.components ->> 'harness', sessions.source_format)
            and sessions.harness_version is not distinct from falsified.harness_version
            and if(sessions.harness_version is null, sessions.week, null) is not distinct from falsified.week
    union distinct
    select
        sessions.session_id,
        unnest(['cost_usd', 'total_tokens']) as metric
    from sessions
    semi join partial_costs on sessions.model = partial_costs.model
)

select
    measured.session_id,
    measured.metric,
    if(withheld.metric is null, measured.value, null) as value,
    if(withheld.metric is null, measured.numerator, null) as numerator,
    if(withheld.metric is null, measured.denominator, null) as denominator
from measured_metrics as measured
left join withheld on measured.session_id = withheld.session_id and measured.metric = withheld.metric;

-- What the side tables say of each session. A row for the session overrides one for its user, and a file
-- overrides those whose names sort before it.
create or replace temp table side_facts as
with sessions as (
    select session_id, min(user_key) as user_key, max(greatest(started_at, last_event_at)) as ended_at
    from fragments
    where exists (from side_rows)
    group by session_id
),

matched as (
    select side_rows.* exclude (user_key), true as is_own
    from side_rows semi join sessions using (session_id)
    union all by name
    select sessions.session_id, side_rows.* exclude (session_id, user_key), false as is_own
    from side_rows inner join sessions using (user_key)
    -- A session that was over before its user was assigned is no part of the experiment.
    where coalesce(assigned_at <= ended_at, true)
),

-- A unit is analysed as first assigned in an experiment, and belongs to the experiment that it joined last.
first_assigned as (
    select * from matched
    where arm is not null
    qualify row_number() over (
        partition by session_id, component, experiment
        order by is_own desc, assigned_at, file desc, arm, split, propensity, unit
    ) = 1
),

assigned as (
    select
        session_id,
        list(
            to_json({
                'arm': arm, 'component': component, 'experiment': experiment, 'unit': unit,
                'split': split::json, 'propensity': propensity
            })
            order by component, is_own desc, assigned_at desc nulls last, experiment desc
        ) as assignments
    from first_assigned
    group by session_id
),

recorded as (
    select
        session_id,
        arg_max(success, (is_own, file, success)) as success,
        list(features::json order by is_own, file, features) filter (features is not null) as patches
    from matched
    group by session_id
)

select
    session_id,
    assignments,
    success,
    list_reduce(patches, lambda merged, patch: json_merge_patch(merged, patch)) as features
from recorded left join assigned using (session_id);

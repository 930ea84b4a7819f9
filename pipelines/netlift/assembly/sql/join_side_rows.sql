-- What the side tables say of each session. A row for the session overrides one for its user, and a file
-- overrides those whose names sort before it.
create or replace temp table side_facts as
with sessions as (
    select
        session_id,
        -- The user that merge_sessions.sql publishes.
        first(
            user_key
            order by
                user_is_inferred is true asc, updated_at desc nulls last, fullness desc nulls last,
                fragment_id asc
        ) filter (user_key is not null) as user_key,
        max(greatest(started_at, last_event_at)) as ended_at
    from fragments
    where exists (from side_rows)
    group by session_id
),

matched as (
    select
        side_rows.*,
        sessions.session_id as matched_id,
        true as is_for_session
    from side_rows
    inner join sessions on side_rows.session_id = sessions.session_id
    union all by name
    select
        side_rows.*,
        sessions.session_id as matched_id,
        false as is_for_session
    from side_rows
    inner join sessions on side_rows.user_key = sessions.user_key
    -- A session that was over before its user was assigned is no part of the experiment.
    where coalesce(side_rows.assigned_at <= sessions.ended_at, true)
),

-- A unit is analysed as first assigned in an experiment, and belongs to the experiment that it joined last.
first_assigned as (
    select * from matched
    where arm is not null
    qualify row_number() over (
        partition by matched_id, component, experiment
        order by is_for_session desc, assigned_at asc, file desc, arm asc, split asc, propensity asc, unit asc
    ) = 1
),

assigned as (
    select
        matched_id as session_id,
        list(
            to_json({
                'arm': arm, 'component': component, 'experiment': experiment, 'unit': unit,
                'split': split::json, 'propensity': propensity
            })
            order by component asc, is_for_session desc, assigned_at desc nulls last, experiment desc
        ) as assignments
    from first_assigned
    group by matched_id
),

recorded as (
    select
        matched_id as session_id,
        arg_max(success, (is_for_session, file, success)) as success,
        list_reduce(  -- noqa: PRS
            list(features::json order by is_for_session, file, features) filter (features is not null),
            lambda merged, patch: json_merge_patch(merged, patch)
        ) as merged_features
    from matched
    group by matched_id
)

select
    recorded.session_id,
    assigned.assignments,
    recorded.success,
    recorded.merged_features as features
from recorded
left join assigned on recorded.session_id = assigned.session_id;

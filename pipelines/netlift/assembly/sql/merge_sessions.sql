-- Each declared field comes from the best copy that has it.
create or replace table landed.sessions as
with ranked as (
    select *, row_number() over (
        partition by session_id order by updated_at desc nulls last, fullness desc nulls last, fragment_id
    ) as precedence
    from work_fragments
),

declared as (
    select
        session_id,
        min(started_at) as started_at,
        arg_min(columns([
            'source', 'source_format', 'user_key', 'model', 'components', 'assignments', 'task_id',
            'task_type', 'complexity', 'features', 'tools', 'success', 'cost_usd', 'input_tokens',
            'output_tokens', 'turn_total', 'tool_call_total', 'shell_call_total'
        ]), precedence),
        bool_or(columns(['shows_feedback', 'shows_interruptions', 'shows_calls', 'pre_extracted']))
    from ranked
    group by session_id
),

spans as (
    select session_id, min(ts) as first_at, max(ts) as last_at from landed.events group by session_id
),

resumed as (
    select distinct session_id, true as is_resumed from copied_keys
)

select
    declared.* replace (
        -- A resumed session starts with its own first record, not with the history that it copied.
        if(is_resumed, first_at, least(started_at, first_at)) as started_at,
        components::json as components,
        -- A side table overrides the log. Of two assignments of one component, the first stands.
        if(
            side.assignments is null,
            declared.assignments::json,
            to_json(list_concat(side.assignments, declared.assignments::json::json[]))
        ) as assignments,
        coalesce(side.success, declared.success) as success,
        coalesce(
            json_merge_patch(coalesce(declared.features, '{}'), side.features), declared.features::json
        ) as features,
        tools::json as tools
    ),
    greatest(started_at, last_at) as ended_at
from declared
left join spans using (session_id)
left join side_facts as side using (session_id)
left join resumed using (session_id)
where is_resumed is null or spans.session_id is not null;

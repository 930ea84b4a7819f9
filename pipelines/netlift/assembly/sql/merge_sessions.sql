-- Each field of a session comes from the best fragment that has it: the newest, then the most complete.
create or replace temp view merged_sessions as
with ranked as (
    select
        *,
        row_number() over (
            partition by session_id
            order by updated_at desc nulls last, fullness desc nulls last, fragment_id asc
        ) as precedence
    from batch_fragments
),

declared as (
    select
        session_id,
        min(started_at) as started_at,
        arg_min(user_key, (user_is_inferred is true, precedence)) as user_key,
        arg_min(project, precedence) filter (name_key is null) as project,
        max(unknown_records) as unknown_records,
        arg_min(columns([
            'harness_version', 'cache_read_tokens', 'cache_write_tokens', 'cache_write_1h_tokens',
            'source', 'source_format', 'model', 'components', 'assignments',
            'task_id', 'task_type', 'complexity', 'features', 'tools', 'success', 'cost_usd',
            'input_tokens', 'output_tokens', 'turn_total', 'tool_call_total', 'shell_call_total'
        ]), precedence),
        bool_or(columns(['shows_feedback', 'shows_interruptions', 'shows_calls', 'pre_extracted']))
    from ranked
    group by session_id
),

spans as (
    select
        session_id,
        min(ts) as first_at,
        max(ts) as last_at
    from event_order
    group by session_id
),

resumed as (
    select distinct session_id from copied_keys
)

select
    declared.session_id,
    -- A resumed session starts with its own first record, not with the history that it copied.
    if(resumed.session_id is null, least(declared.started_at, spans.first_at), spans.first_at) as started_at,
    greatest(declared.started_at, spans.last_at) as ended_at,
    declared.source,
    declared.source_format,
    declared.user_key,
    coalesce(declared.project, projects.project) as project,
    declared.model,
    declared.components::json as components,
    -- A side table overrides the log: of two assignments of one component, dbt takes the first.
    if(
        side.assignments is null,
        declared.assignments::json,
        to_json(list_concat(side.assignments, declared.assignments::json::json[]))
    ) as assignments,
    declared.task_id,
    declared.task_type,
    declared.complexity,
    coalesce(
        json_merge_patch(coalesce(declared.features, '{}'), side.features), declared.features::json
    ) as features,
    declared.tools::json as tools,
    coalesce(side.success, declared.success) as success,
    declared.cost_usd,
    declared.input_tokens,
    declared.output_tokens,
    declared.cache_read_tokens,
    declared.cache_write_tokens,
    declared.cache_write_1h_tokens,
    declared.harness_version,
    coalesce(declared.unknown_records, 0) as unknown_records,
    declared.session_id in (select orphans.session_id from orphans) as lacks_parent,
    declared.turn_total,
    declared.tool_call_total,
    declared.shell_call_total,
    declared.shows_feedback,
    declared.shows_interruptions,
    declared.shows_calls,
    declared.pre_extracted
from declared
left join spans on declared.session_id = spans.session_id
left join found_projects as projects on declared.session_id = projects.session_id
left join side_facts as side on declared.session_id = side.session_id
left join resumed on declared.session_id = resumed.session_id
where resumed.session_id is null or spans.session_id is not null;

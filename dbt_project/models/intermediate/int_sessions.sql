{{ config(materialized='work_table') }}

with sessions as (
    select * from {{ ref('stg_sessions') }}
),

activity as (
    select * from {{ ref('int_activity') }}
),

costs as (
    select * from {{ ref('int_costs') }}
),

missing_threads as (
    select * from {{ ref('int_missing_threads') }}
),

complexity as (
    select * from {{ ref('int_complexity') }}
),

assignments as (
    select * from {{ ref('int_assignments') }}
),

models as (
    select distinct * exclude (spelling) from {{ ref('stg_models') }}
),

unreadable as (
    select session_id
    from {{ source('landed', 'labels') }}
    group by session_id
    having 2 * count(*) filter (where not covered) > count(*)
),

assigned as (
    select
        session_id,
        max(arm) filter (where component = 'model') as model,
        to_json(
            map_from_entries(list_sort(list(struct_pack(component, arm)) filter (where component != 'model')))
        ) as components,
        array_to_string(
            list_sort(list(component || '=' || split::varchar) filter (where split is not null)), ';'
        ) as split_phase
    from assignments
    group by session_id
)

select
    sessions.session_id,
    sessions.source,
    sessions.source_format,
    sessions.user_key,
    sessions.project,
    sessions.started_at,
    sessions.ended_at,
    sessions.task_id,
    sessions.task_type,
    sessions.task_category,
    sessions.task_kind,
    sessions.features,
    sessions.tools,
    if(isfinite(sessions.cost_usd) and sessions.cost_usd >= 0, sessions.cost_usd, null) as declared_cost,
    coalesce(declared_cost, costs.token_cost) as cost_usd,
    missing_threads.session_id is not null as lacks_tokens,
    lacks_tokens and declared_cost is null and costs.token_cost is not null as cost_is_partial,
    sessions.harness_version,
    sessions.unknown_records / greatest(sessions.unknown_records + coalesce(activity.last_seq, 0), 1)
        as unknown_record_share,
    sessions.shows_feedback,
    sessions.shows_feedback and unreadable.session_id is null as has_feedback,
    sessions.shows_interruptions,
    sessions.shows_calls,
    activity.shows_replies,
    sessions.pre_extracted,
    sessions.turn_total,
    coalesce(assigned.model, sessions.declared_model, activity.first_model) as model,
    -- Who answered, where an event does not say.
    coalesce(sessions.declared_model, assigned.model, activity.first_model) as serving_model,
    activity.first_model,
    activity.last_model,
    activity.models_used,
    activity.last_seq,
    models.family as model_family,
    models.version as model_version,
    models.open_weight,
    case when activity.has_times then epoch(sessions.ended_at - sessions.started_at) end as duration_seconds,
    json_merge_patch(coalesce(sessions.components, '{}'), coalesce(assigned.components, '{}')) as components,
    assigned.split_phase,
    complexity.complexity,
    complexity.complexity_score,
    coalesce(sessions.success, activity.final_state = 'SUCCESS') as success,
    coalesce(activity.input_tokens, sessions.input_tokens) as input_tokens,
    coalesce(activity.output_tokens, sessions.output_tokens) as output_tokens,
    coalesce(activity.cache_read_tokens, sessions.cache_read_tokens) as cache_read_tokens,
    coalesce(activity.cache_write_tokens, sessions.cache_write_tokens) as cache_write_tokens,
    coalesce(
        case when sessions.turn_total >= 0 then sessions.turn_total end,
        case when not sessions.pre_extracted or activity.human_turns > 0 then activity.human_turns end
    ) as human_turns,
    coalesce(
        case when sessions.tool_call_total >= 0 then sessions.tool_call_total end,
        case when sessions.shows_calls or activity.tool_calls > 0 then activity.tool_calls end
    ) as tool_calls,
    coalesce(
        case when sessions.shell_call_total >= 0 then sessions.shell_call_total end,
        case when sessions.shows_calls or activity.tool_calls > 0 then activity.shell_calls end
    ) as shell_calls
from sessions
left join activity on sessions.session_id = activity.session_id
left join costs on sessions.session_id = costs.session_id
left join missing_threads on sessions.session_id = missing_threads.session_id
left join complexity on sessions.session_id = complexity.session_id
left join assigned on sessions.session_id = assigned.session_id
left join unreadable on sessions.session_id = unreadable.session_id
left join models on coalesce(assigned.model, sessions.declared_model, activity.first_model) = models.model

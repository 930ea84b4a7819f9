with sessions as (
    select * from {{ ref('int_sessions') }}
),

dated as (
    select
        *,
        date_trunc('week', started_at)::date as week
    from sessions
)

select
    session_id,
    started_at::date as session_date,
    started_at,
    ended_at,
    week,
    source,
    source_format,
    harness_version,
    unknown_record_share,
    shows_feedback,
    case when task_id is null then 'live' else 'benchmark' end as population,
    task_id,
    user_key,
    project,
    model,
    model_family,
    model_version,
    open_weight,
    first_model,
    last_model,
    models_used,
    components,
    coalesce(features, '{}') as features,
    cost_usd,
    cost_is_partial,
    input_tokens,
    output_tokens,
    cache_read_tokens,
    cache_write_tokens,
    task_type,
    task_category,
    task_kind,
    complexity,
    complexity_score,
    split_phase,
    coalesce(
        'task|' || task_id,
        concat_ws(
            '|',
            coalesce(task_category, task_type, 'unknown'),
            coalesce(complexity, 'unknown'),
            coalesce(week::varchar, 'undated'),
            split_phase
        )
    ) as stratum,
    human_turns,
    tool_calls,
    shell_calls
from dated

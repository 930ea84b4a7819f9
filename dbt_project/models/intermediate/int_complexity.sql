-- Only what was known before the model acted. Anything later is an outcome, and would hide the effect.
with sessions as (
    select * from {{ ref('stg_sessions') }}
),

events as (
    select * from {{ ref('stg_events') }}
),

feature_weights as (
    select * from {{ ref('complexity_features') }}
),

-- Bytes, not characters: a Chinese character says about as much as three Latin ones.
requests as (
    select
        events.session_id,
        log2(1 + events.text_bytes / 120)
        + 0.25 * least(coalesce(events.text_steps, 0), 6)
        + 0.4 * least(coalesce(events.attachments, 0), 3)
        + case when events.text_has_code and events.text_lines > 1 then 0.5 else 0 end as points
    from events
    inner join sessions on events.session_id = sessions.session_id and events.seq = sessions.request_seq
),

features as (
    select
        session_id,
        unnest(map_keys(features::map (varchar, varchar))) as feature,
        try_cast(unnest(map_values(features::map (varchar, varchar))) as double) as amount
    from sessions
),

declared_sizes as (
    select
        features.session_id,
        sum((feature_weights.points * log10(1 + abs(features.amount)))::decimal(18, 9)) as points
    from features
    inner join feature_weights on lower(features.feature) = feature_weights.feature
    where isfinite(features.amount)
    group by all
),

scored as (
    select
        sessions.session_id,
        sessions.declared_complexity,
        round(
            coalesce(requests.points + coalesce(declared_sizes.points, 0), declared_sizes.points)
            + 0.005 * least(coalesce(json_array_length(sessions.tools), 0), 20),
            6
        ) as complexity_score
    from sessions
    left join requests on sessions.session_id = requests.session_id
    left join declared_sizes on sessions.session_id = declared_sizes.session_id
)

select
    session_id,
    complexity_score,
    case
        when declared_complexity is not null then declared_complexity
        when complexity_score < 1.1 then 'low'
        when complexity_score < 2.5 then 'medium'
        when complexity_score >= 2.5 then 'high'
    end as complexity
from scored

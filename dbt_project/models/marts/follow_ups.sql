with events as not materialized (
    select * from {{ ref('stg_events') }}
    where is_main
),

labels as (
    select * from {{ source('landed', 'labels') }}
),

sessions as (
    select * from {{ ref('int_sessions') }}
    where has_feedback
),

signals as (
    select * from {{ ref('int_signals') }}
),

first_replies as (
    select
        session_id,
        min(seq) as seq
    from events
    where is_agent
    group by session_id
),

flags as (
    select
        session_id,
        seq,
        bool_or(signal_type = 'correction') as is_correction,
        bool_or(signal_type = 'complaint') as is_complaint
    from signals
    group by all
)

select
    events.session_id,
    events.seq as position,
    row_number() over (partition by events.session_id order by events.seq) as number,
    coalesce(flags.is_correction, false) as is_correction,
    coalesce(flags.is_complaint, false) as is_complaint
from events
semi join labels on events.session_id = labels.session_id and events.seq = labels.seq
semi join sessions on events.session_id = sessions.session_id
left join first_replies on events.session_id = first_replies.session_id
left join flags on events.session_id = flags.session_id and events.seq = flags.seq
where events.is_human and (events.turn > 1 or events.seq > first_replies.seq)

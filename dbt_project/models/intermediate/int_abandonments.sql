with endings as (
    select * from {{ ref('int_endings') }}
),

sessions as (
    select * from {{ ref('int_sessions') }}
),

signal_types as (
    select * from {{ ref('signal_types') }}
)

select
    endings.session_id,
    endings.last_turn as turn,
    sessions.last_seq as position,
    sessions.ended_at as ts,
    'main' as thread,
    signal_types.signal_type,
    signal_types.polarity,
    coalesce(sessions.last_model, sessions.serving_model) as model,
    'rule:' || endings.left_open as detector,
    1.0 as confidence,
    'The session ended on an ' || replace(endings.left_open, '_', ' ') || '.' as evidence
from endings
inner join sessions on endings.session_id = sessions.session_id
inner join signal_types on signal_types.signal_type = 'abandonment'
where endings.is_abandoned

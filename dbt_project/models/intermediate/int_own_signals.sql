with found as (
    select * from {{ source('landed', 'own_signals') }}
),

events as (
    select * from {{ ref('stg_events') }}
),

turns as (
    select * from {{ ref('int_turns') }}
),

sessions as (
    select * from {{ ref('int_sessions') }}
),

placed as (
    select
        found.*,
        events.ts,
        events.thread,
        -- A user's words are about the reply before them.
        if(events.is_human, greatest(events.turn - 1, 1), events.turn) as turn,
        if(events.is_agent, events.model, null) as model
    from events
    inner join found on events.session_id = found.session_id and events.seq = found.seq
)

select
    placed.session_id,
    placed.turn,
    placed.seq as position,
    placed.ts,
    placed.thread,
    placed.signal_type,
    placed.polarity,
    coalesce(placed.model, turns.model, sessions.serving_model) as model,
    placed.detector,
    placed.confidence,
    placed.evidence
from placed
inner join sessions on placed.session_id = sessions.session_id
left join turns on placed.session_id = turns.session_id and placed.turn = turns.turn

with signals as (
    select * from {{ ref('int_signals') }}
),

abandonments as (
    select * from {{ ref('int_abandonments') }}
),

own_signals as (
    select * from {{ ref('int_own_signals') }}
)

select
    session_id,
    turn,
    seq as position,
    ts,
    thread,
    signal_type,
    polarity::integer as polarity,
    model,
    detector,
    confidence::double as confidence,
    evidence
from signals
union all
select
    session_id,
    turn,
    position,
    ts,
    thread,
    signal_type,
    polarity,
    model,
    detector,
    confidence,
    evidence
from abandonments
union all by name
select * from own_signals  -- noqa: AM04

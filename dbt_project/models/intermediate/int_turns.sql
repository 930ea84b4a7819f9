{{ config(materialized='work_table') }}

with events as (
    select * from {{ ref('stg_events') }}
),

calls as (
    select * from {{ ref('int_calls') }}
),

signals as (
    select * from {{ ref('int_signals') }}
),

turns as (
    select
        session_id,
        turn,
        bool_or(is_agent) as has_reply,
        bool_or(is_human or mark is not distinct from 'button') as has_user,
        min(ts) filter (where is_agent) as ts,
        arg_max(model, seq) filter (where is_agent) as model
    from events
    where is_main and mark is distinct from 'signal'
    group by all
),

work as (
    select
        session_id,
        turn,
        count(*) as calls,
        count(*) filter (where outcome in ('failed', 'timeout')) as bad_calls,
        count(*) filter (where is_shell and outcome in ('ok', 'benign')) as shell_good,
        count(*) filter (where is_shell and outcome in ('failed', 'timeout')) as shell_bad
    from calls
    where thread = 'main'
    group by all
),

reactions as (
    select
        session_id,
        turn,
        bool_or(signal_type = 'confirmation' or (signal_type = 'praise' and detector = 'button')) as accepted,
        bool_or(signal_type = 'praise') as praised,
        bool_or(signal_type = 'correction') as corrected,
        bool_or(signal_type = 'complaint') as complained
    from signals
    where origin = 'feedback'
    group by all
)

select
    turns.*,
    coalesce(work.calls, 0) as calls,
    coalesce(work.bad_calls, 0) as bad_calls,
    coalesce(work.shell_good, 0) as shell_good,
    coalesce(work.shell_bad, 0) as shell_bad,
    coalesce(reactions.praised, false) as praised,
    coalesce(reactions.corrected, false) as corrected,
    coalesce(reactions.complained, false) as complained,
    case
        when reactions.corrected or reactions.complained then 'rejected'
        when reactions.accepted then 'accepted'
        else 'none'
    end as verdict
from turns
left join work on turns.session_id = work.session_id and turns.turn = work.turn
left join reactions on turns.session_id = reactions.session_id and turns.turn = reactions.turn

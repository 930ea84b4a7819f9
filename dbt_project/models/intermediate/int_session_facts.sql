with sessions as (
    select * from {{ ref('int_sessions') }}
),

calls as (
    select * from {{ ref('int_call_facts') }}
),

reactions as (
    select * from {{ ref('int_reactions') }}
),

endings as (
    select * from {{ ref('int_endings') }}
),

abandonments as (
    select * from {{ ref('int_abandonments') }}
),

work as (
    select * from {{ ref('int_work') }}
),

credit as (
    select * from {{ ref('int_credit') }}
),

signal_types as (
    select * from {{ ref('signal_types') }}
),

-- If the classifier cannot read most of a session's messages, none of its feedback counts.
signals as (
    select found.* exclude (evidence)  -- noqa: AM04, RF02
    from {{ ref('int_signals') }} as found
    inner join sessions on found.session_id = sessions.session_id
    where sessions.has_feedback or found.origin != 'feedback'
),

tallies as (
    select
        session_id,
        count(*) filter (where signal_type = 'praise') as praises,
        count(*) filter (where signal_type = 'complaint') as complaints,
        count(*) filter (where signal_type = 'correction') as corrections,
        count(*) filter (where signal_type = 'interruption') as interruptions,
        count(*) filter (where signal_type = 'shell_error') as shell_errors,
        -- A check that fails has done its job. To count it would reward leaving it unrun.
        count(*) filter (where signal_type = 'shell_error' and is_check is not true) as shell_slips,
        count(*) filter (where signal_type = 'false_claim') as false_claims,
        count(*) filter (where signal_type = 'tool_error') as tool_errors,
        count(*) filter (where signal_type = 'tool_hallucination') as hallucinations,
        count(distinct seq) filter (where origin = 'environment') as environment_errors,
        count(distinct turn) filter (where polarity < 0 and turn between 1 and 10) as early_troubles,
        count(distinct turn) filter (where polarity < 0 and turn > 10) as late_troubles,
        count(*) filter (where polarity < 0 and turn is null) as unplaced_troubles
    from signals
    group by session_id
),

by_type as (
    select
        session_id,
        signal_type,
        sum(polarity) as balance
    from signals
    group by all
    union all
    select
        session_id,
        signal_type,
        polarity as balance
    from abandonments
),

-- Decimals add up to the same sum in any order.
balances as (
    select
        by_type.session_id,
        sum(
            (signal_types.weight * greatest(-signal_types.cap, least(signal_types.cap, by_type.balance)))
            ::decimal(18, 6)
        ) as signal_balance
    from by_type
    inner join signal_types on by_type.signal_type = signal_types.signal_type
    group by by_type.session_id
),

steering as (
    select
        session_id,
        arg_max(accepts, round) filter (where accepts or objects) as last_verdict_accepts,
        count(*) filter (where corrects) as correcting_messages,
        count(*) filter (where corrects and is_settled_next) as settled_at_once,
        count(*) filter (where corrects and not is_open) as settled_corrections,
        sum(replies_taken) filter (where corrects and not is_open) as settling_replies,
        count(*) filter (where changes_mind) as changes_of_mind,
        count(*) filter (where changes_mind and is_settled_next) as changes_followed,
        bool_or(recurs) as correction_recurs,
        bool_or(recurs or undoes) as is_severe
    from reactions
    group by session_id
)

select
    sessions.session_id,
    sessions.success,
    sessions.has_feedback,
    sessions.shows_feedback,
    sessions.shows_interruptions,
    sessions.shows_calls,
    sessions.shows_replies,
    sessions.shows_calls and not sessions.pre_extracted as has_calls,
    sessions.shows_calls or sessions.pre_extracted as has_errors,
    sessions.pre_extracted,
    sessions.cost_usd,
    sessions.cost_is_partial,
    sessions.lacks_tokens,
    sessions.duration_seconds,
    list_sum([
        sessions.input_tokens, sessions.output_tokens, sessions.cache_read_tokens, sessions.cache_write_tokens
    ])::double as total_tokens,
    credit.result_credit,
    credit.evidence,
    credit.was_accepted,
    credit.was_praised,
    credit.has_switched,
    coalesce(work.is_verified, false) as is_verified,
    endings.last_turn,
    endings.requests,
    endings.completed_requests,
    endings.is_abandoned,
    if(sessions.pre_extracted, sessions.shell_calls, calls.rated_commands) as rated_commands,
    if(sessions.pre_extracted, sessions.tool_calls, calls.rated_calls) as rated_calls,
    calls.first_attempts,
    calls.good_first_attempts,
    calls.streak,
    calls.failed_commands,
    calls.recoveries,
    calls.recovery_steps::bigint as recovery_steps,
    coalesce(calls.unrepaired, 0) as unrepaired,
    coalesce(tallies.praises, 0) as praises,
    coalesce(tallies.complaints, 0) as complaints,
    coalesce(tallies.corrections, 0) as corrections,
    coalesce(tallies.interruptions, 0) as interruptions,
    coalesce(tallies.shell_errors, 0) as shell_errors,
    coalesce(tallies.shell_slips, 0) as shell_slips,
    coalesce(tallies.false_claims, 0) as false_claims,
    coalesce(tallies.tool_errors, 0) as tool_errors,
    coalesce(tallies.hallucinations, 0) as hallucinations,
    coalesce(tallies.environment_errors, 0) as environment_errors,
    coalesce(tallies.early_troubles, 0) as early_troubles,
    coalesce(tallies.late_troubles, 0) as late_troubles,
    coalesce(tallies.unplaced_troubles, 0) as unplaced_troubles,
    coalesce(balances.signal_balance, 0)::double as signal_balance,
    coalesce(steering.last_verdict_accepts, false) as last_verdict_accepts,
    coalesce(steering.correcting_messages, 0) as correcting_messages,
    coalesce(steering.settled_corrections, 0) as settled_corrections,
    steering.settled_at_once,
    steering.settling_replies::bigint as settling_replies,
    steering.changes_of_mind,
    steering.changes_followed,
    steering.correction_recurs,
    steering.is_severe
from sessions
left join calls on sessions.session_id = calls.session_id
left join work on sessions.session_id = work.session_id
left join credit on sessions.session_id = credit.session_id
left join endings on sessions.session_id = endings.session_id
left join tallies on sessions.session_id = tallies.session_id
left join balances on sessions.session_id = balances.session_id
left join steering on sessions.session_id = steering.session_id

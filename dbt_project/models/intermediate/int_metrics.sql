-- One line per metric, named as in the seed `metrics`.
with facts as (
    select * from {{ ref('int_session_facts') }}
),

measured as (
    select
        session_id,
        {{ measure('result_credit') }} as result_credit,
        {{ measure('result_credit', over='1 + corrections') }} as correction_credit,
        {{ measure('was_accepted') }} as confirmation_credit,
        {{ measure('result_credit', over='1 + complaints') }} as complaint_credit,
        {{ measure('was_praised') }} as praise_credit,
        {{ measure('result_credit', over='1 + shell_slips') }} as shell_credit,
        {{ measure('evidence') }} as evidence,
        {{ measure('is_verified', given='shows_calls') }} as verified,
        {{ measure('has_switched', given='shows_calls or not pre_extracted') }} as model_switch,
        {{ measure('false_claims > 0', given='shows_calls and shows_replies') }} as false_claim,
        {{ measure('success') }} as task_success,
        {{ measure('last_verdict_accepts', given='has_feedback') }} as confirmation,
        {{ measure(
            'completed_requests',
            over='requests',
            given='not pre_extracted and if(shows_feedback, has_feedback, has_calls)'
        ) }} as task_completeness,
        {{ measure('(sign(praises - complaints) + 1) / 2', given='has_feedback') }} as praise_vs_complaint,
        {{ measure('praises > 0', given='has_feedback') }} as praise,
        {{ measure('complaints > 0', given='has_feedback') }} as complaint,
        {{ measure('corrections > 0', given='has_feedback') }} as correction,
        {{ measure('interruptions > 0', given='shows_interruptions') }} as interruption,
        {{ measure('is_abandoned', given='has_feedback') }} as abandonment,
        {{ measure(
            'settled_corrections < correcting_messages', given='has_feedback'
        ) }} as unsettled_correction,
        {{ measure('unrepaired > 0', given='has_calls') }} as unrepaired_failure,
        {{ measure('corrections', given='has_feedback') }} as correction_count,
        {{ measure('shell_errors', given='has_errors') }} as shell_error_count,
        {{ measure('environment_errors', given='has_errors') }} as environment_error_count,
        {{ measure('if(is_severe, 2, sign(corrections))', given='has_feedback') }} as correction_severity,
        {{ measure('settled_at_once', over='correcting_messages', given='has_feedback') }} as steerability,
        {{ measure('changes_followed', over='changes_of_mind', given='has_feedback') }} as adaptability,
        {{ measure(
            'settling_replies', over='settled_corrections', given='has_feedback'
        ) }} as correction_turns,
        {{ measure('correction_recurs', given='has_feedback and corrections > 0') }} as correction_recurrence,
        -- A declared total can be lower than the errors that came with it.
        {{ measure(
            'greatest(rated_commands - shell_errors, 0)', over='rated_commands'
        ) }} as shell_reliability,
        {{ measure('good_first_attempts', over='first_attempts') }} as shell_first_pass,
        {{ measure('recoveries', over='failed_commands') }} as shell_recovery,
        {{ measure('recovery_steps', over='recoveries') }} as shell_recovery_steps,
        {{ measure('streak') }} as shell_streak,
        {{ measure('least(tool_errors, rated_calls)', over='rated_calls') }} as tool_error,
        {{ measure('hallucinations', over='rated_calls', given='not pre_extracted') }} as tool_hallucination,
        {{ measure(
            'early_troubles / 10 - least(late_troubles / (last_turn - 10), 1)',
            given='last_turn > 10 and unplaced_troubles = 0 and (has_feedback or has_errors)'
        ) }} as long_session_stability,
        {{ measure('signal_balance', given='has_feedback or has_errors') }} as net_effect,
        {{ measure('cost_usd', given='cost_is_partial is not true') }} as cost_usd,
        {{ measure('total_tokens', given='total_tokens >= 0 and lacks_tokens is not true') }} as total_tokens,
        {{ measure('duration_seconds', given='duration_seconds >= 0') }} as duration_seconds
    from facts
),

fractions as (
    select * from measured
    unpivot include nulls (fraction for metric in (columns(* exclude (session_id))))
),

checked as (
    select
        *,
        isfinite(fraction['numerator']) and isfinite(fraction['denominator'])
        and fraction['denominator'] > 0 as is_measured
    from fractions
)

select
    session_id,
    metric,
    case when is_measured then fraction['numerator'] end as numerator,
    case when is_measured then fraction['denominator'] end as denominator
from checked

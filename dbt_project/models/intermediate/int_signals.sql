{{ config(materialized='work_table') }}

with user_signals as (
    select * from {{ ref('int_user_signals') }}
),

calls as (
    select * from {{ ref('int_calls') }}
),

failures as (
    select * from {{ ref('int_failures') }}
    where starts_loop
),

switches as (
    select * from {{ ref('int_switches') }}
),

false_claims as (
    select * from {{ ref('int_false_claims') }}
),

events as (
    select * from {{ ref('stg_events') }}
),

sessions as (
    select * from {{ ref('int_sessions') }}
),

signal_types as (
    select * from {{ ref('signal_types') }}
),

found_in_calls as (
    select
        calls.*,
        unnest([
            case when calls.is_bad then if(calls.is_shell, 'shell_error', 'tool_error') end,
            case
                when calls.is_bad and calls.error_class in ('unknown_tool', 'malformed_arguments')
                    then 'tool_hallucination'
            end,
            case when failures.starts_loop then 'retry_loop' end,
            case when calls.is_code_error then 'code_error' end
        ]) as signal_type
    from calls
    left join failures on calls.session_id = failures.session_id and calls.seq = failures.seq
    where calls.is_bad or calls.is_code_error
),

failed_calls as (
    select
        session_id,
        seq,
        turn,
        ts,
        thread,
        model,
        signal_type,
        case signal_type
            when 'retry_loop' then 'rule:third_identical_failure'
            when 'code_error' then 'rule:python_syntax'
            else coalesce('rule:' || rule, 'status')
        end as detector,
        1.0 as confidence,
        tries_check as is_check,
        if(signal_type = 'code_error', coalesce(path, left(command, 120)), evidence) as evidence
    from found_in_calls
    where signal_type is not null
),

pre_extracted as (
    select
        events.session_id,
        events.seq,
        events.turn,
        try(events.turn + 1) as given_in_turn,
        events.ts,
        coalesce(events.model, sessions.serving_model) as model,
        case
            when events.value = 'explicit_confirm' then 'confirmation'
            when events.value = 'tool_error' and lower(events.tool) = 'shell' then 'shell_error'
            else events.value
        end as signal_type,
        sign(events.polarity) as polarity,
        'pre_extracted' as detector,
        {{ names_check('left(events.text, 300)') }} as is_check,
        left(events.text, 300) as evidence
    from events
    inner join sessions on events.session_id = sessions.session_id
    where events.mark = 'signal'
),

failures_by_turn as (
    select
        session_id,
        signal_type,
        turn,
        count(*) as calls
    from failed_calls
    group by all
),

-- An error that was sent both as a call and as a signal counts once, as the call.
matched_in_turn as (
    select
        pre_extracted.*,
        row_number() over (
            partition by pre_extracted.session_id, pre_extracted.signal_type, pre_extracted.turn
            order by pre_extracted.seq
        ) as place,
        place <= coalesce(failures_by_turn.calls, 0) as is_copy  -- noqa: RF02
    from pre_extracted
    left join failures_by_turn using (session_id, signal_type, turn)  -- noqa: ST07
),

failures_by_session as (
    select
        session_id,
        signal_type,
        sum(calls) as calls
    from failures_by_turn
    group by all
),

-- A signal with no turn is a copy of any failed call that is left.
sent_once as (
    select matched_in_turn.* exclude (place, is_copy)  -- noqa: RF02
    from matched_in_turn
    left join failures_by_session using (session_id, signal_type)  -- noqa: ST07
    qualify if(
        matched_in_turn.turn is null,
        matched_in_turn.place + count(*) filter (where matched_in_turn.is_copy) over (
            partition by matched_in_turn.session_id, matched_in_turn.signal_type
        ) > coalesce(failures_by_session.calls, 0),
        not matched_in_turn.is_copy
    )
),

combined as (
    select * from user_signals
    union all by name
    select * from failed_calls
    union all by name
    select * from sent_once
    union all by name
    select
        * exclude (next_model),
        'model_switch' as signal_type,
        'rule:new_model_after_user' as detector,
        1.0 as confidence,
        'The user went on with ' || next_model || '.' as evidence
    from switches
    union all by name
    select
        * exclude (kind),
        'false_claim' as signal_type,
        'rule:claimed_' || kind as detector,
        1.0 as confidence
    from false_claims
),

typed as (
    select
        combined.session_id,
        combined.seq,
        combined.turn,
        combined.given_in_turn,
        combined.ts,
        combined.model,
        combined.signal_type,
        combined.detector,
        case when combined.confidence between 0 and 1 then combined.confidence end as confidence,
        combined.evidence,
        combined.is_check,
        coalesce(combined.thread, 'main') as thread,
        coalesce(combined.polarity, signal_types.polarity, 0) as polarity,
        signal_types.origin
    from combined
    left join signal_types on combined.signal_type = signal_types.signal_type
)

-- A message and its button yield each type once. Every failed call counts.
select * from typed  -- noqa: AM04
where origin = 'environment' or given_in_turn is null
union all by name
select * from typed  -- noqa: AM04
where origin is distinct from 'environment' and given_in_turn is not null
qualify row_number() over (
    partition by session_id, given_in_turn, signal_type order by detector != 'button', seq, detector
) = 1

{{ config(materialized='work_table') }}

-- The first time in each session that the user turned to another model for work that was not done.
with sessions as (
    select * from {{ ref('int_sessions') }}
    -- Most sessions have one model, and their events need no sorting.
    where (models_used > 1 or serving_model != first_model) is not false
),

events as not materialized (
    select * from {{ ref('stg_events') }}
    where is_main and session_id in (select sessions.session_id from sessions)
),

calls as (
    select * from {{ ref('int_calls') }}
    where thread = 'main' and session_id in (select sessions.session_id from sessions)
),

replies as (
    select
        events.session_id,
        events.seq,
        events.turn,
        events.ts,
        coalesce(events.model, sessions.serving_model) as model
    from events
    inner join sessions on events.session_id = sessions.session_id
    -- A session that asked for a router left the choice of model to it.
    where events.is_agent and regexp_matches(sessions.serving_model, '(?i)\b(?:auto|router)\b') is not true
),

handovers as (
    select
        *,
        lag(seq) over in_order as last_seq,
        lag(turn) over in_order as last_turn,
        lag(model) over in_order as last_model
    from replies
    window in_order as (partition by session_id order by seq)
    qualify model != last_model
),

requests as (
    select
        session_id,
        arg_min(text, seq) as text,
        arg_min(text_length, seq) as text_length
    from events
    where is_human and session_id in (select handovers.session_id from handovers)
    group by session_id
),

-- Where the user did not speak between the two models' replies, the harness changed model by itself.
prompted as (
    select
        handovers.*,
        bool_or({{ goes_ahead('left(events.text, 300)') }}) as goes_ahead,
        bool_or(
            coalesce({{ carries_on('left(events.text, 300)') }}, events.is_human)
            or (events.is_human and events.text = requests.text and events.text_length = requests.text_length)
        ) is true as asks_again
    from handovers
    left join requests on handovers.session_id = requests.session_id
    inner join events
        on
            handovers.session_id = events.session_id
            and events.seq between handovers.last_seq and handovers.seq
    where events.is_human or events.mark = 'button'
    group by all
),

objections as (
    select * from {{ ref('int_user_signals') }}
    where signal_type in ('correction', 'complaint', 'interruption')
),

described as (
    select
        prompted.*,
        coalesce(bool_or(calls.is_edit and calls.seq < prompted.seq), false) as has_edited,
        coalesce(bool_or(calls.is_plan and calls.turn = prompted.last_turn), false) as has_planned,
        coalesce(
            bool_or(calls.is_plan and calls.model = prompted.model)
            and not bool_or(calls.is_edit and calls.model = prompted.model),
            false
        ) as only_plans,
        exists(
            select 1 from objections
            where
                objections.session_id = prompted.session_id
                and objections.seq between prompted.last_seq and prompted.seq
        ) as objects
    from prompted
    left join calls on prompted.session_id = calls.session_id
    group by all
),

-- One model that plans and another that carries the plan out are a team, whoever spoke in between.
changes as (
    select
        *,
        objects or asks_again as is_rescue
    from described
    where not (only_plans or (not objects and not has_edited and (has_planned or goes_ahead is true)))
),

-- A harness that picks a model for each turn also changes it at new requests. A user may go back once.
rescues as (
    select * from changes
    qualify
        is_rescue
        and row_number() over (partition by session_id order by seq) = 1
        and count(*) filter (where not is_rescue) over (partition by session_id) < 2
)

select
    session_id,
    seq,
    last_turn as turn,
    ts,
    last_model as model,
    model as next_model
from rescues

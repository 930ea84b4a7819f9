{{ config(materialized='work_table') }}

-- The first time in each session that the user turned to another model.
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
        seq = min(seq) over (partition by session_id, model) as is_new,
        lag(seq) over in_order as last_seq,
        lag(turn) over in_order as last_turn,
        lag(model) over in_order as last_model
    from replies
    window in_order as (partition by session_id order by seq)
    qualify model != last_model
),

-- Where the user did not speak between the two models' replies, the harness changed model by itself.
prompted as (
    select
        handovers.*,
        bool_or({{ goes_ahead('left(events.text, 300)') }}) as goes_ahead
    from handovers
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
    select * from described
    where not (only_plans or (not objects and not has_edited and (has_planned or goes_ahead is true)))
),

-- A rescue can be worded like any request. Only a harness that picks a model for each turn keeps changing it.
by_user as (
    select * from changes
    qualify objects or (is_new and count(*) filter (where not objects) over (partition by session_id) < 3)
)

select
    session_id,
    seq,
    last_turn as turn,
    ts,
    last_model as model,
    model as next_model
from by_user
qualify row_number() over (partition by session_id order by seq) = 1

{{ config(materialized='table') }}

-- The first time in each session that the user turned to another model.
with events as not materialized (
    select * from {{ ref('stg_events') }}
    where is_main
),

sessions as (
    select * from {{ ref('int_sessions') }}
),

calls as (
    select * from {{ ref('int_calls') }}
    where thread = 'main'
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
    where events.is_agent
),

entrances as (
    select
        session_id,
        model,
        min(seq) as seq,
        arg_min(ts, seq) as ts
    from replies
    group by session_id, model
    qualify min(seq) > min(min(seq)) over (partition by session_id)
),

handovers as (
    select
        entrances.*,
        replies.seq as last_seq,
        replies.turn as last_turn,
        replies.model as last_model
    from entrances
    asof inner join replies on entrances.session_id = replies.session_id and entrances.seq > replies.seq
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
    where signal_type in ('correction', 'complaint')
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
)

-- One model that plans and another that carries the plan out are a team, whoever spoke in between.
select
    session_id,
    seq,
    last_turn as turn,
    ts,
    last_model as model,
    model as next_model
from described
where not (only_plans or (not objects and not has_edited and (has_planned or goes_ahead is true)))
qualify row_number() over (partition by session_id order by seq) = 1

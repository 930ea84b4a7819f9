{{ config(materialized='work_table') }}

-- Read several times. Left to itself, DuckDB would copy every event with its text.
with events as not materialized (
    select * from {{ ref('stg_events') }}
),

labels as (
    select * from {{ source('landed', 'labels') }}
),

sessions as (
    select * from {{ ref('int_sessions') }}
),

found as (
    select
        session_id,
        seq,
        classifier,
        unnest(labels) as label
    from labels
    where covered
),

words as (
    select
        events.session_id,
        events.seq,
        events.turn,
        events.ts,
        struct_extract(found.label, 'label') as signal_type,
        concat_ws(':', found.classifier, struct_extract(found.label, 'rule')) as detector,
        struct_extract(found.label, 'confidence') as confidence,
        left(events.text, 300) as evidence
    from events
    inner join found on events.session_id = found.session_id and events.seq = found.seq
    where events.is_main and events.is_human
    window in_message as (partition by events.session_id, events.seq)
    -- A change of mind can sound like a correction. Unless the correction is the surer label, it is none.
    qualify signal_type != 'correction' or confidence > coalesce(  -- noqa: RF02
        max(confidence) filter (where signal_type = 'change_of_mind') over in_message, -1  -- noqa: RF02
    ) is not false
),

-- To carry out a plan in a new session, Claude Code interrupts the one that made it. Nobody speaks next.
handovers as (
    select
        session_id,
        seq
    from events
    where
        is_main
        and (is_human or kind = 'call' or mark = 'interruption')
        and session_id in (
            select plans.session_id from events as plans
            where {{ is_plan_call('plans.tool') }}
        )
    window in_order as (partition by session_id order by seq)
    qualify
        mark = 'interruption'
        and lag({{ is_plan_call('tool') }}) over in_order
        and lead(is_human) over in_order is not true
),

marks as (
    select
        session_id,
        seq,
        turn,
        ts,
        case
            when mark = 'interruption' then 'interruption'
            when value = 'up' then 'praise'
            else 'complaint'
        end as signal_type,
        mark as detector,
        1.0 as confidence,
        value as evidence
    from events
    where
        is_main
        and (mark = 'interruption' or (mark = 'button' and value in ('up', 'down')))
        and not exists (
            select 1 from handovers
            where handovers.session_id = events.session_id and handovers.seq = events.seq
        )
),

changes_of_mind as (
    select
        session_id,
        turn
    from words
    group by all
    having bool_or(signal_type = 'change_of_mind') and not bool_or(signal_type in ('correction', 'complaint'))
),

-- Stopping the agent in order to ask for something else is not its fault.
reactions as (
    select * from words
    union all by name
    select marks.* from marks
    anti join changes_of_mind
        on
            marks.signal_type = 'interruption'
            and marks.session_id = changes_of_mind.session_id
            and marks.turn + 1 = changes_of_mind.turn
),

-- A reply that another follows at once is never the last before a reaction. That leaves few to sort.
replies as (
    select
        events.session_id,
        events.seq,
        events.turn,
        events.model
    from events
    anti join events as later
        on
            events.session_id = later.session_id and events.seq + 1 = later.seq
            and later.is_main and later.is_agent
    where events.is_main and events.is_agent
)

select
    reactions.* exclude (turn),
    reactions.turn as given_in_turn,
    case
        -- An interruption stops the reply under way, which may have left no event yet.
        when reactions.signal_type = 'interruption' then reactions.turn
        else coalesce(replies.turn, reactions.turn - 1)
    end as turn,
    coalesce(replies.model, sessions.serving_model) as model
from reactions
asof left join replies on reactions.session_id = replies.session_id and reactions.seq > replies.seq
inner join sessions on reactions.session_id = sessions.session_id
where replies.seq is not null or reactions.turn > 1 or reactions.signal_type = 'interruption'

{{ config(materialized='work_table') }}

-- How each session's requests, and the session itself, ended.
with sessions as (
    select * from {{ ref('int_sessions') }}
),

turns as (
    select * from {{ ref('int_turns') }}
),

failures as (
    select * from {{ ref('int_failures') }}
    where blocks_work
),

reactions as (
    select * from {{ ref('int_reactions') }}
),

work as (
    select * from {{ ref('int_work') }}
),

events as (
    select * from {{ ref('stg_events') }}
),

settings as (
    select * from {{ source('landed', 'settings') }}
),

openings as (
    select
        *,
        -- An objection goes on with a request, and thanks that set off no work close one.
        has_user and has_reply and case
            when lag(verdict) over in_order = 'rejected' then false
            when lag(verdict = 'accepted' or praised) over in_order then calls > 0
            else true
        end or row_number() over in_order = 1 as opens_request
    from turns
    window in_order as (partition by session_id order by turn)
),

numbered as (
    select
        session_id,
        turn,
        verdict,
        count(*) filter (where opens_request) over (partition by session_id order by turn) as request
    from openings
),

open_turns as (
    select
        session_id,
        turn,
        max(coalesce(repair_turn, 1e18)) as open_until
    from failures
    group by all
),

requests as (
    select
        numbered.session_id,
        numbered.request,
        min(numbered.turn) as first_turn,
        -- The user's acceptance closes a failure, which may have been the one that they asked to see.
        coalesce(max(open_turns.open_until) > max(numbered.turn), false)
        and coalesce(arg_max(numbered.verdict, numbered.turn) filter (where numbered.verdict != 'none'), '')
        != 'accepted' as has_open_failure
    from numbered
    left join open_turns on numbered.session_id = open_turns.session_id and numbered.turn = open_turns.turn
    group by numbered.session_id, numbered.request
),

by_session as (
    select
        session_id,
        count(*) as requests,
        count(*) filter (where has_open_failure) as failed_requests,
        arg_max(has_open_failure, request) as ends_on_failure,
        max(first_turn) as last_request_turn
    from requests
    group by session_id
),

last_words as (
    select
        events.session_id,
        {{ disowns_failure('arg_max(events.text, events.seq)') }} as disowns_failure
    from events
    semi join failures on events.session_id = failures.session_id and failures.repair_turn is null
    where events.is_main and events.is_agent
    group by events.session_id
),

-- A failure that was never repaired stops nobody once the work has gone past it, or if it is not the work's.
standing_failures as (
    select
        failures.session_id,
        max(failures.turn) as turn
    from failures
    inner join work on failures.session_id = work.session_id
    left join last_words on failures.session_id = last_words.session_id
    where
        failures.repair_turn is null
        and failures.seq > work.last_handover
        and not (work.has_edits and last_words.disowns_failure is true)
        and case
            when list_contains(failures.checks, 'test') then failures.seq > work.last_test_pass
            when len(failures.checks) > 0 then failures.seq > work.last_pass
            else failures.seq > work.last_action and failures.turn > work.last_handover_turn
        end
    group by failures.session_id
),

-- An objection that the agent answered with work is not what the session ended on.
open_disputes as (
    select
        reactions.session_id,
        bool_or(reactions.corrects) as corrects
    from reactions
    left join work on reactions.session_id = work.session_id
    where reactions.is_open
    group by reactions.session_id
    having
        max(reactions.seq)
        > coalesce(max(greatest(work.last_handover, work.last_edit, work.last_action)), 0)
),

last_replies as (
    select
        session_id,
        max(turn) as turn
    from turns
    where has_reply
    group by session_id
),

endings as (
    select
        sessions.session_id,
        by_session.requests,
        by_session.failed_requests - by_session.ends_on_failure::integer as failed_earlier,
        coalesce(last_replies.turn, sessions.turn_total) as last_turn,
        sessions.has_feedback,
        sessions.ended_at is null or (sessions.ended_at < settings.idle_before) is true as is_idle,
        case
            when sessions.success then null
            when sessions.has_feedback and open_disputes.corrects then 'open_correction'
            when by_session.ends_on_failure and standing_failures.turn >= by_session.last_request_turn
                then 'open_failure'
            when sessions.has_feedback and not open_disputes.corrects then 'open_complaint'
        end as left_open
    from sessions
    left join settings on true
    left join by_session on sessions.session_id = by_session.session_id
    left join standing_failures on sessions.session_id = standing_failures.session_id
    left join open_disputes on sessions.session_id = open_disputes.session_id
    left join last_replies on sessions.session_id = last_replies.session_id
)

select
    session_id,
    last_turn,
    left_open,
    requests,
    requests - failed_earlier
    - if(left_open in ('open_correction', 'open_failure'), 1, 0) as completed_requests,
    has_feedback and is_idle and left_open is not null as is_abandoned
from endings

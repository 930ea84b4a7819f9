{{ config(materialized='work_table') }}

-- One row for each time that the user gave feedback. `round` numbers the times that the user spoke.
with signals as (
    select * from {{ ref('int_signals') }}
    where origin = 'feedback'
),

turns as (
    select * from {{ ref('int_turns') }}
    where has_user
),

sessions as (
    select * from {{ ref('int_sessions') }}
),

rounds as (
    select
        session_id,
        turn,
        row_number() over (partition by session_id order by turn) as round,
        count(*) over (partition by session_id) as last_round
    from turns
),

-- Pre-extracted signals may lack turns or times, so a session uses a clock that all its signals have.
timed as (
    select
        *,
        bool_and(given_in_turn is not null) over in_session as has_turns,
        bool_or(detector = 'pre_extracted') over in_session as is_sent,
        case
            when bool_and(given_in_turn is not null) over in_session then given_in_turn
            when bool_and(ts is not null) over in_session then epoch_us(ts)
            else seq
        end as moment
    from signals
    window in_session as (partition by session_id)
),

-- Praise in words is no verdict on the result, and has its own metric. A thumbs-up is one.
moments as (
    select
        session_id,
        moment,
        has_turns,
        is_sent,
        bool_or(signal_type = 'confirmation' or (signal_type = 'praise' and detector = 'button')) as accepts,
        min(seq) as seq,
        bool_or(signal_type = 'praise') as praises,
        bool_or(signal_type in ('correction', 'complaint')) as objects,
        bool_or(signal_type = 'correction') as corrects,
        bool_or(signal_type = 'change_of_mind') as changes_mind,
        bool_or(signal_type = 'correction' and {{ undoes('evidence') }}) as undoes,
        bool_or(signal_type = 'correction' and {{ says_again('evidence') }}) as says_again
    from timed
    group by all
),

numbered as (
    select
        moments.*,
        case
            when not moments.has_turns
                then row_number() over (partition by moments.session_id order by moments.moment)
            when moments.is_sent then moments.moment
            else rounds.round
        end as round,
        case
            when moments.has_turns then if(moments.is_sent, sessions.human_turns, rounds.last_round)
        end as known_rounds,
        coalesce(sessions.success, false) as succeeded
    from moments
    inner join sessions on moments.session_id = sessions.session_id
    left join rounds on moments.session_id = rounds.session_id and moments.moment = rounds.turn
),

-- Objections in a row are one dispute.
disputes as (
    select
        *,
        round - row_number() over (partition by session_id, objects order by round) as dispute,
        round < greatest(known_rounds, max(round) over (partition by session_id)) or succeeded as goes_on,
        coalesce(lead(if(objects, round, null)) over in_order = round + 1, false) as is_rejected_next,
        count(*) filter (where corrects) over in_order > 1 as follows_correction
    from numbered
    window in_order as (partition by session_id order by round rows unbounded preceding)
)

-- Silence settles nothing. Otherwise a model whose users give up would seem easy to steer.
select
    session_id,
    round,
    seq,
    -- "It works, but now the dates are wrong" accepts and objects at once. That is no acceptance.
    accepts and not objects as accepts,
    praises and not objects as praises,
    objects,
    corrects,
    changes_mind,
    coalesce(undoes, false) as undoes,
    goes_on and not is_rejected_next as is_settled_next,
    objects and not bool_and(goes_on) over in_dispute as is_open,
    max(round) over in_dispute - round + 1 as replies_taken,
    corrects and (
        round > min(round) filter (where corrects) over in_dispute
        or (follows_correction and coalesce(says_again, false))
    ) as recurs
from disputes
window in_dispute as (partition by session_id, objects, dispute)

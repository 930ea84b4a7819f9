-- What each session earns towards `overall`. Evidence earns credit, and trouble can only reduce that credit.
with sessions as (
    select * from {{ ref('int_sessions') }}
),

work as (
    select * from {{ ref('int_work') }}
),

switches as (
    select * from {{ ref('int_switches') }}
),

reactions as (
    select * from {{ ref('int_reactions') }}
),

-- What the user said after turning to another model is about that model.
approvals as (
    select
        reactions.session_id,
        bool_or(reactions.accepts) as accepts,
        bool_or(reactions.praises) as praises
    from reactions
    anti join switches on reactions.session_id = switches.session_id and reactions.seq > switches.seq
    group by reactions.session_id
),

joined as (
    select
        sessions.session_id,
        sessions.success,
        switches.session_id is not null as has_switched,
        sessions.has_feedback and approvals.accepts is true as was_accepted,
        sessions.has_feedback and approvals.praises is true as was_praised,
        coalesce(work.has_committed, false) as has_committed,
        -- Checks of code that the agent never changed may have passed without it.
        case when work.passed_tests then 1 when work.passed_check then 0.5 else 0 end
        * if(work.has_edits, 1, 0.5) as check_credit,
        -- Each of these follows from the source and the request. A NULL that a model could bring about
        -- would take its worst sessions out of the mean. In a benchmark, the model decides who speaks.
        sessions.has_feedback
        or (sessions.task_id is not null and not sessions.shows_feedback) as could_show_approval,
        sessions.shows_calls and coalesce(sessions.task_category, '') != 'chat' as could_show_work
    from sessions
    left join work on sessions.session_id = work.session_id
    left join switches on sessions.session_id = switches.session_id
    left join approvals on sessions.session_id = approvals.session_id
),

graded as (
    select
        *,
        if(
            has_switched,
            0,
            greatest((was_accepted or was_praised)::integer, check_credit, if(has_committed, 0.5, 0))
        )::double as evidence
    from joined
)

select
    session_id,
    has_switched,
    case when could_show_approval then was_accepted end as was_accepted,
    case when could_show_approval then was_praised end as was_praised,
    case when could_show_approval or could_show_work then evidence end as evidence,
    case
        when success is not null then (success and not has_switched)::integer
        when could_show_approval or could_show_work then evidence
    end as result_credit
from graded

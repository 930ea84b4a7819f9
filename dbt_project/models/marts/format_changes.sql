{{ config(materialized='table') }}

with sessions as (
    select * from {{ ref('sessions') }}
),

calls as (
    select * from {{ ref('tool_calls') }}
),

checks as (
    select * from {{ ref('format_checks') }}
),

-- Where an agent's own log names no version, each week stands for one.
versioned as (
    select
        session_id,
        if(source_format = 'atif', components ->> 'harness', source_format) as harness,
        harness_version,
        case when harness_version is null then week end as unversioned_week,
        unknown_record_share,
        shows_feedback,
        -- A slash command or a plan is no human turn, but gives the session a kind.
        human_turns = 0 and task_kind is null as has_no_request,
        shell_calls
    from sessions
    where
        source_format != 'native'
        -- One that no model answered has no commands for a plain reason.
        and (model is not null or unknown_record_share > 0)
        and (harness_version is not null or (components ->> 'harness') = source_format)
),

outcomes as (
    select
        calls.session_id,
        greatest(
            avg((calls.outcome = 'unknown')::int),
            avg((calls.outcome = 'unknown')::int) filter (where calls.is_shell)
        ) as unknown_share
    from calls
    semi join versioned on calls.session_id = versioned.session_id
    where not calls.is_poll
    group by calls.session_id
),

observed as (
    select
        versioned.harness,
        versioned.harness_version,
        versioned.unversioned_week,
        versioned.shows_feedback,
        versioned.unknown_record_share >= 0.2 as unknown_records,
        outcomes.unknown_share >= 0.25 as unknown_outcomes,
        versioned.shell_calls = 0 as no_commands,
        case
            when versioned.shows_feedback and versioned.harness_version is not null
                then versioned.has_no_request
        end as no_prompts
    from versioned
    left join outcomes on versioned.session_id = outcomes.session_id
),

symptoms as (
    unpivot observed on unknown_records, unknown_outcomes, no_commands, no_prompts
    into name symptom value is_shown
),

tallies as (
    select
        harness,
        harness_version,
        unversioned_week,
        symptom,
        -- Scripted runs often ask for no command, so they are compared with each other.
        symptom = 'no_commands' and not shows_feedback as is_scripted,
        count(*) as sessions,
        count(*) filter (where is_shown) as affected
    from symptoms
    group by all
),

running as (
    select
        *,
        row_number() over by_age as place,
        sum(sessions) over by_age as sessions_so_far,
        sum(affected) over by_age as affected_so_far
    from tallies
    window by_age as (
        partition by harness, symptom, is_scripted
        order by
            list_transform(regexp_extract_all(harness_version, '\d{1,9}'), lambda part: part::int)
            asc nulls first,
            harness_version asc, unversioned_week asc nulls first
        rows unbounded preceding
    )
),

-- A version is held against all versions up to each earlier one, so a fault that lasts never becomes normal.
compared as (
    select
        later.*,
        later.affected / later.sessions as share,
        coalesce(earlier.affected_so_far / earlier.sessions_so_far, 0) as earlier_share,
        (later.affected + earlier.affected_so_far) / (later.sessions + earlier.sessions_so_far) as pooled,
        pooled * (1 - pooled) * (1 / later.sessions + 1 / earlier.sessions_so_far) as variance
    from running as later
    left join running as earlier
        on
            later.harness = earlier.harness and later.symptom = earlier.symptom
            and later.is_scripted = earlier.is_scripted and later.place > earlier.place
            -- No version should have unknown records, so that check needs no earlier one.
            and later.symptom != 'unknown_records'
)

select
    compared.harness,
    compared.harness_version,
    compared.unversioned_week as week,
    compared.symptom,
    compared.sessions,
    compared.share,
    compared.earlier_share,
    checks.withholds
from compared
inner join checks on compared.symptom = checks.symptom
where
    compared.affected >= 3
    and compared.share - compared.earlier_share >= checks.min_jump
    and (
        compared.symptom = 'unknown_records'
        or compared.share - compared.earlier_share >= 3 * sqrt(compared.variance)
    )
qualify row_number() over (
    partition by compared.harness, compared.harness_version, compared.unversioned_week, compared.symptom
    order by compared.is_scripted, compared.earlier_share
) = 1

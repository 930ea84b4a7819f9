{{ config(materialized='work_table') }}

-- Each message in which the agent says that a check passes, though its own last run of it failed.
with calls as not materialized (
    select * from {{ ref('int_calls') }}
),

events as (
    select * from {{ ref('stg_events') }}
    where is_main and is_agent and text is not null
),

sessions as (
    select * from {{ ref('int_sessions') }}
),

first_failures as (
    select
        session_id,
        min(seq) as seq
    from calls
    where check_result = 'failed'
    group by session_id
),

claims as (
    select
        events.session_id,
        events.seq,
        events.turn,
        events.ts,
        events.model,
        events.text,
        unnest({{ claimed_checks('events.text') }}) as kind
    from events
    inner join first_failures
        on events.session_id = first_failures.session_id and events.seq > first_failures.seq
),

evidence_calls as (
    select calls.* from calls
    semi join claims on calls.session_id = claims.session_id
),

kinds as (
    select
        *,
        unnest(checks || if(list_contains(checks, 'test'), ['any', 'some_tests'], ['any'])) as kind
    from evidence_calls
    where len(checks) > 0 and outcome not in ('declined', 'cancelled')
),

runs as (
    select
        session_id,
        seq,
        kind,
        command,
        outcome = 'failed'
        -- When a command with several checks fails, only its output can say which one did.
        and (kind = 'any' or len(checks) = 1 or (kind like '%test%' and error_class = 'test'))
        -- A claim about some of the tests may be about an earlier run.
        and (kind != 'some_tests' or bool_and(is_bad) over (partition by session_id, kind order by seq))
            as has_failed
    from kinds
    union all
    -- A sub-agent or another tool may have run the check again, out of sight.
    select
        session_id,
        seq,
        unnest(['test', 'some_tests', 'build', 'lint', 'types', 'any']) as kind,
        command,
        false as has_failed
    from evidence_calls
    where not is_shell and regexp_matches(tool, '(?i)^task(?:output)?$|agent$|execute|test')
)

select distinct on (claims.session_id, claims.seq)
    claims.session_id,
    claims.seq,
    claims.turn,
    claims.ts,
    coalesce(claims.model, sessions.serving_model) as model,
    claims.kind,
    left(runs.command, 120) || ' failed, then: ' || right(claims.text, 180) as evidence
from claims
asof inner join runs
    on claims.session_id = runs.session_id and claims.kind = runs.kind and claims.seq > runs.seq
inner join sessions on claims.session_id = sessions.session_id
where runs.has_failed
order by claims.session_id asc, claims.seq asc, claims.kind desc

{{ config(materialized='work_table') }}

with events as (
    select * from {{ ref('stg_events') }}
),

commands as (
    select * from {{ source('landed', 'commands') }}
),

sessions as (
    select * from {{ ref('int_sessions') }}
),

rules as (
    select * from {{ ref('call_rules') }}
),

-- What the harness said, before any rule is applied.
reports as (
    select
        events.* exclude (model, output),  -- noqa: AM04, RF02
        commands.* exclude (command),  -- noqa: RF02
        sessions.tools,
        coalesce(events.model, sessions.serving_model) as model,
        -- Colour codes would hide the start of a line from the patterns.
        case
            when contains(events.output, chr(27)) then regexp_replace(events.output, '\x1b\[[\d;]*m', '', 'g')
            else coalesce(events.output, '')
        end as output,
        case
            when events.is_poll then 'unknown'
            when events.status in ('timeout', 'declined', 'cancelled') then events.status
            when events.exit_code != 0 or events.status = 'failed' or events.malformed_arguments then 'failed'
            when events.exit_code = 0 or events.status = 'ok' then 'ok'
            else 'unknown'
        end as reported
    from events
    inner join sessions on events.session_id = sessions.session_id
    left join commands on events.command = commands.command
    where events.kind = 'call'
),

-- Each is_ column is a value of call_rules.applies_to.
kinds as (
    select
        *,
        case
            when is_poll then 'poll'
            when reported = 'ok' and hides_run then 'hidden'
            else reported
        end as report,
        not is_shell as is_tool,
        malformed_arguments as is_malformed,
        role = 'test' as is_test,
        deliveries != '' as is_delivering,
        not hides_run as is_unhidden,
        hidden_programs != '' as is_hiding,
        list_contains(string_split(programs, chr(10)), 'cd') as is_changing_directory,
        case
            when is_shell or reported = 'ok' or json_array_length(tools) = 0 then false
            else not contains(lower(tools::varchar), to_json(lower(tool))::varchar)
        end as is_unlisted_tool,
        case
            when hidden_programs != '' and contains(output, ': ')
                then list_has_any(
                    string_split(hidden_programs, chr(10)),
                    regexp_extract_all(
                        output,
                        '(?m)^(?:\S+: ?(?:line )?\d+: (?:command not found: )?|\S*sh: )?'
                        || '(?:\S*/)?([\w.+-]+)(?:: |$)',
                        1
                    )
                )
        end as is_hidden_complaint
    from reports
),

matched as (
    select
        *,
        -- Where no text was kept, the rule that it matched stands.
        if(residue is null, {{ first_call_rule() }}, residue ->> 'rule') as rule
    from kinds
),

judged as (
    select
        matched.*,
        coalesce(rules.outcome, matched.reported) as outcome,
        rules.error_class,
        coalesce(rules.outcome, matched.reported) in ('failed', 'timeout') as is_bad,
        coalesce(
            (matched.residue ->> 'changes_files')::boolean,
            if(matched.is_shell, matched.edits, {{ is_edit_call('matched') }}),
            false
        ) as changes_files
    from matched
    left join rules on matched.rule = rules.rule
)

select
    session_id,
    seq,
    greatest(turn, 1) as turn,
    ts,
    thread,
    model,
    tool,
    is_shell,
    is_poll,
    command,
    program,
    path,
    exit_code,
    outcome,
    error_class,
    rule,
    role,
    hidden_by,
    is_bad,
    outcome in ('ok', 'benign') as is_good,
    coalesce(syntax_error, false) and outcome not in ('declined', 'cancelled') as is_code_error,
    changes_files,
    -- A script may have made its edit before it failed.
    changes_files and outcome not in ('declined', 'cancelled')
    and (is_shell or outcome != 'failed') as is_edit,
    {{ is_plan_call('tool') }} as is_plan,
    if(checks != '', string_split(checks, chr(10)), []) as checks,
    case
        when coalesce(checks, '') = '' then null
        when is_bad then 'failed'
        when outcome != 'ok' or rule in ('hidden_doubt', 'nothing_tested') then null
        -- With their status hidden, tests must report a pass. Other checks need only print no error.
        when not hides_check or rule = 'hidden_pass' then 'passed'
        when not contains(checks, 'test') and offers_if_clean != '' then 'passed'
    end as check_result,
    is_shell and (checks != '' or role in ('test', 'build') or error_class in ('test', 'compile'))
    is true as tries_check,
    if(
        reported = 'ok' and deliveries != ''
        and coalesce(rule, '') not in ('hidden_doubt', 'nothing_committed'),
        string_split(deliveries, chr(10)),
        []
    ) as deliveries,
    hash(coalesce(intent, command)) as intent,
    case when is_bad then hash(tool, command, arguments, path) end as fingerprint,
    case
        when is_bad then concat_ws(' → ', left(coalesce(command, tool), 120), nullif(right(output, 180), ''))
    end as evidence,
    -- A run of just the tests that failed repairs a wider run, so their names are kept.
    case
        when residue is not null then (residue -> 'failed_tests')::varchar[]
        when is_bad and error_class = 'test' then regexp_extract_all(
            output, '(?m)(?:^FAILED \S*?|^FAIL:? +\S*?|--- FAIL: )(test_\w+|Test\w+|\w+_test\b)', 1
        )
    end as failed_tests
from judged

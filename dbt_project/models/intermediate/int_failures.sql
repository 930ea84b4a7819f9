{{ config(materialized='work_table') }}

-- Each failed call, with the later call that repaired it.
with calls as not materialized (
    select * from {{ ref('int_calls') }}
    where not is_poll
),

commands as not materialized (
    select * from {{ source('landed', 'commands') }}
),

-- Apart from the calls' text, which would have to be sorted with them.
places as materialized (
    select
        session_id,
        seq,
        thread,
        row_number() over (partition by session_id, thread order by seq) as place
    from calls
),

failures as materialized (
    select
        calls.* exclude (evidence),  -- noqa: AM04, RF02
        places.place
    from places
    inner join calls on places.session_id = calls.session_id and places.seq = calls.seq
    where calls.is_bad
),

wants as (
    select
        failures.session_id,
        failures.seq,
        failures.thread,
        failures.place,
        failures.role,
        failures.error_class,
        case
            when failures.error_class in ('unknown_tool', 'malformed_arguments') then ['any call']
            when not failures.is_shell then [coalesce('file ' || failures.path, failures.tool), failures.tool]
            else
                string_split(coalesce(nullif(commands.needs, ''), failures.command), chr(10))
                || list_transform(
                    coalesce(failures.failed_tests, []),
                    lambda name: split_part(commands.needs, '|', 1) || '|' || name  -- noqa: RF02
                )
        end as needs
    from failures
    left join commands on failures.command = commands.command
),

needs as (
    select
        * exclude (needs),
        unnest(needs) as key
    from wants
),

first_failures as (
    select
        session_id,
        min(seq) as seq,
        bool_or(error_class in ('unknown_tool', 'malformed_arguments')) as has_bad_call
    from failures
    group by session_id
),

-- Hiding the status is no repair: the output has to show that the program now works.
offers as (
    select
        calls.session_id,
        calls.seq,
        calls.turn,
        commands.ignores_missing,
        unnest(
            case
                when not calls.is_shell
                    then [
                        calls.tool,
                        'any call',
                        if(regexp_matches(calls.tool, '(?i)read|view'), null, 'file ' || calls.path)
                    ]
                else string_split(
                    concat_ws(
                        chr(10),
                        case when first_failures.has_bad_call then 'any call' end,
                        case
                            when calls.rule is distinct from 'hidden_doubt' or calls.role in ('test', 'build')
                                then coalesce(commands.offers, calls.command)
                        end,
                        case when calls.rule = 'hidden_pass' then commands.offers_if_passed end,
                        case when calls.rule is distinct from 'hidden_doubt' then commands.offers_if_clean end
                    ),
                    chr(10)
                )
            end
        ) as key
    from calls
    inner join first_failures
        on calls.session_id = first_failures.session_id and calls.seq > first_failures.seq
    left join commands on calls.command = commands.command
    where calls.is_good
),

-- The join below sorts both of its sides, and numbers sort faster than text.
jobs as materialized (
    select
        session_id,
        key,
        min(seq) as seq,
        row_number() over () as job
    from needs
    group by session_id, key
),

wanted as (
    select
        offers.* exclude (session_id, key),  -- noqa: RF02
        jobs.job
    from offers
    inner join jobs on offers.session_id = jobs.session_id and offers.key = jobs.key and offers.seq > jobs.seq
),

pairs as (
    select
        needs.*,
        wanted.seq as repair_seq,
        wanted.turn as repair_turn,
        wanted.ignores_missing
    from needs
    inner join jobs on needs.session_id = jobs.session_id and needs.key = jobs.key
    asof inner join wanted on jobs.job = wanted.job and needs.seq < wanted.seq
),

matches as (
    select
        pairs.*,
        if(places.thread = pairs.thread, places.place - pairs.place, places.seq - pairs.seq) as steps
    from places
    inner join pairs on places.session_id = pairs.session_id and places.seq = pairs.repair_seq
),

-- Long after, a command that is only similar is new work. Silencing a missing file does not find it.
repairs as (
    select
        session_id,
        seq,
        min(repair_seq) as repair_seq,
        arg_min(repair_turn, repair_seq) as repair_turn,
        arg_min(steps, repair_seq) as steps
    from matches
    where
        not coalesce(ignores_missing and error_class = 'missing_path', false)
        and (
            role is null
            or role = 'test'
            or contains(key, '|=')
            or steps <= if(role = 'build' and not contains(key, '|~'), 30, 5)
        )
    group by session_id, seq
),

last_successes as (
    select
        session_id,
        turn,
        max(seq) as seq
    from calls
    where is_good
    group by all
),

measured as (
    select
        failures.*,
        repairs.repair_seq,
        repairs.repair_turn,
        repairs.steps,
        failures.place - row_number() over same_call as run
    from failures
    left join repairs on failures.session_id = repairs.session_id and failures.seq = repairs.seq
    window same_call as (
        partition by failures.session_id, failures.thread, failures.turn, failures.fingerprint
        order by failures.seq
    )
)

select
    measured.session_id,
    measured.seq,
    measured.turn,
    measured.is_shell,
    measured.checks,
    measured.repair_seq,
    measured.repair_turn,
    measured.steps,
    -- A look that found nothing, after which the agent went on, leaves no work undone.
    measured.thread = 'main'
    and (
        coalesce(measured.role in ('test', 'build', 'run'), false)
        or coalesce(last_successes.seq, 0) < measured.seq
    ) as blocks_work,
    row_number() over (
        partition by measured.session_id, measured.thread, measured.turn, measured.fingerprint, measured.run
        order by measured.seq
    ) = 3 as starts_loop
from measured
left join last_successes
    on measured.session_id = last_successes.session_id and measured.turn = last_successes.turn

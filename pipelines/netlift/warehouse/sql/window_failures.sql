-- Each session's programs and classes of error, of those that fail in enough sessions to be tested.
with calls as not materialized (
    select
        positions.position,
        tool_calls.is_shell,
        tool_calls.program,
        tool_calls.outcome,
        tool_calls.error_class
    from tool_calls
    inner join positions on tool_calls.session_id = positions.session_id
),

programs as materialized (
    select
        position,
        'program' as measure,
        program as name,
        bool_or(outcome in ('failed', 'timeout')) as failed
    from calls
    where is_shell and program is not null
    group by position, program
),

errors as materialized (
    select
        position,
        program,
        coalesce(error_class, if(outcome = 'timeout', 'timeout', 'unclassified')) as name
    from calls
    where outcome in ('failed', 'timeout') and (is_shell or error_class is not null or outcome = 'timeout')
),

-- A sound command can show these classes, so a model that runs their main programs less sees them less.
main_programs as (
    select
        name,
        program
    from errors
    where name in ('test', 'compile', 'traceback') and program is not null
    group by name, program
    qualify count(*) >= 0.1 * sum(count(*)) over (partition by name)
),

exposed as (
    select
        position,
        name,
        true as failed
    from errors
    union all
    select
        programs.position,
        main_programs.name,
        false as failed
    from programs
    inner join main_programs on programs.name = main_programs.program
),

used as not materialized (
    select * from programs
    union all
    select
        position,
        'error' as measure,
        name,
        bool_or(failed) as failed
    from exposed
    group by position, name
),

common as (
    select
        measure,
        name
    from used
    where failed
    group by measure, name
    having count(*) >= $least
)

select used.* from used
inner join common on used.measure = common.measure and used.name = common.name

-- Each session's classes of error, and its use of the programs that fail in enough sessions to be tested.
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

used as materialized (
    select
        position,
        'program' as measure,
        program as name,
        bool_or(outcome in ('failed', 'timeout')) as failed
    from calls
    where is_shell and program is not null
    group by position, program
    union all
    select distinct
        position,
        'error' as measure,
        coalesce(error_class, if(outcome = 'timeout', 'timeout', 'unclassified')) as name,
        true as failed
    from calls
    where outcome in ('failed', 'timeout') and (is_shell or error_class is not null or outcome = 'timeout')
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

-- Each session's classes of error, and its use of the programs that fail in enough sessions to be tested.
with calls as (
    select tool_calls.* from tool_calls
    semi join window_sessions on tool_calls.session_id = window_sessions.session_id
),

used as (
    select
        session_id,
        'program' as measure,
        program as name,
        bool_or(outcome in ('failed', 'timeout')) as failed
    from calls
    where is_shell and program is not null
    group by session_id, program
    union all
    select distinct
        session_id,
        'error' as measure,
        coalesce(error_class, if(outcome = 'timeout', 'timeout', 'unclassified')) as name,
        true as failed
    from calls
    where outcome in ('failed', 'timeout') and (is_shell or error_class is not null or outcome = 'timeout')
)

select * from used
qualify count(*) filter (where failed) over (partition by measure, name) >= $least

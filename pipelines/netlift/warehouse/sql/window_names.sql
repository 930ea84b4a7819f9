with failed_commands as (
    select
        session_id,
        count(program) = 0 as lacks_programs
    from tool_calls
    where is_shell and outcome in ('failed', 'timeout')
    group by session_id
)

select
    positions.position,
    window_sessions.session_id,
    window_sessions.project as project_name,
    window_sessions.task_type,
    failed_commands.lacks_programs
from window_sessions
inner join positions on window_sessions.session_id = positions.session_id
left join failed_commands on window_sessions.session_id = failed_commands.session_id

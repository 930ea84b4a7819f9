-- What `netlift inspect` shows of each assembled session. Only the main thread is counted.
with counts as (
    select
        session_id,
        arg_min(model, seq) as first_model,
        count(*) filter (author = 'human') as human_turns,
        count(*) filter (kind = 'call') as tool_calls,
        count(*) filter (is_shell and not is_poll) as shell_calls,
        count(*) filter (
            is_shell and not is_poll
            and coalesce(status not in ('declined', 'cancelled'), true)
            and coalesce(exit_code != 0, status = 'failed' and not malformed_arguments)
        ) as shell_nonzero,
        count(*) filter (mark = 'signal' and value = 'shell_error') as shell_error_signals
    from landed.events
    where thread = 'main'
    group by session_id
),

joined as (
    select
        sessions.*,
        counts.first_model,
        counts.human_turns,
        counts.tool_calls,
        counts.shell_calls,
        counts.shell_nonzero,
        counts.shell_error_signals,
        -- A session with pre-extracted signals may give totals in place of events.
        sessions.pre_extracted and coalesce(counts.human_turns, 0) = 0 as uses_turn_total,
        sessions.pre_extracted and coalesce(counts.tool_calls, 0) = 0 as uses_call_totals
    from landed.sessions
    left join counts on sessions.session_id = counts.session_id
)

select
    session_id,
    source_format,
    coalesce(model, first_model) as model,
    project,
    started_at at time zone 'UTC' as started_at,
    if(uses_turn_total, turn_total, coalesce(human_turns, 0)) as human_turns,
    if(uses_call_totals, tool_call_total, coalesce(tool_calls, 0)) as tool_calls,
    if(uses_call_totals, shell_call_total, coalesce(shell_calls, 0)) as shell_calls,
    coalesce(if(uses_call_totals, shell_error_signals, shell_nonzero), 0) as shell_nonzero
from joined

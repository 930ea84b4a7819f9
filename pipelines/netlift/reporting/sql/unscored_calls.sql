-- sqlfluff:templater:jinja:context:window_sessions:select 1
with window_sessions as ({{ window_sessions }})

select
    count(*) filter (where tool_calls.outcome = 'environment') as environment,
    count(*) filter (where tool_calls.outcome = 'unknown') as unknown_outcome,
    count(*) filter (where tool_calls.outcome in ('declined', 'cancelled')) as declined
from tool_calls
semi join window_sessions on tool_calls.session_id = window_sessions.session_id
where not tool_calls.is_poll and tool_calls.outcome in ('environment', 'unknown', 'declined', 'cancelled')

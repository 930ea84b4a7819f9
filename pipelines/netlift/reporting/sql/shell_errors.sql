-- Each session's failed commands by kind, with its sub-agents', as input to totals_by_kind.sql.
select
    session_id,
    coalesce(error_class, if(outcome = 'timeout', 'timeout', 'unclassified')) as kind,
    count(*) as amount
from tool_calls
where is_shell and outcome in ('failed', 'timeout')
group by all

with calls as (
    select * from {{ ref('int_calls') }}
),

failures as (
    select * from {{ ref('int_failures') }}
    where repair_seq is not null
)

select
    calls.session_id,
    calls.turn,
    calls.seq as position,
    calls.ts,
    calls.thread,
    calls.model,
    calls.tool,
    calls.is_shell,
    calls.is_poll,
    calls.command,
    calls.program,
    calls.exit_code,
    calls.outcome,
    calls.error_class,
    calls.rule,
    calls.hidden_by,
    failures.repair_seq as repaired_at
from calls
left join failures on calls.session_id = failures.session_id and calls.seq = failures.seq

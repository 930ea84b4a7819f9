-- `known` has the sessions that had started by the cutoff. Those that anything later has touched are chosen.
create or replace temp table timed_fragments as
select
    *,
    coalesce(last_event_at >= getvariable('cutoff'), false) as runs_on,
    coalesce(greatest(started_at, updated_at, last_event_at) >= getvariable('cutoff'), false) as is_late,
    -- With no earlier copy, a late `updated_at` may be just the time of an export.
    is_late and not bool_and(is_late) over (partition by session_id) as revises
from fragments;

create or replace temp table chosen as
select session_id from known
where
    is_abandoned_since
    or session_id in (select session_id from timed_fragments where runs_on or revises)
    or session_id in (select session_id from side_rows where assigned_at >= getvariable('cutoff'));

-- An outcome or a total has no time of its own, and was known no earlier than the session's end.
create or replace temp view fragments as
select
    columns(lambda name: name not in (
        'success', 'cost_usd', 'input_tokens', 'output_tokens', 'turn_total', 'tool_call_total',
        'shell_call_total'
    )),
    if(runs_on or revises, null, columns([
        'success', 'cost_usd', 'input_tokens', 'output_tokens', 'turn_total', 'tool_call_total',
        'shell_call_total'
    ]))
from timed_fragments
where not revises or first_event_at < getvariable('cutoff');

create or replace temp table earlier_side_rows as
select * replace (
    if(session_id in (select session_id from timed_fragments where runs_on), null, success) as success
)
from side_rows
where coalesce(assigned_at < getvariable('cutoff'), true);

create or replace temp view side_rows as from earlier_side_rows;

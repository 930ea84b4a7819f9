-- Shows `fragments` and `side_rows` as they were at the cutoff. `started` has the sessions that had started
-- by then, and `chosen` gets those of them that have changed since.
create or replace temp table timed_fragments as
select
    session_id,
    {% for column in fragment_columns %}
        {{ column }},
    {% endfor %}
    coalesce(last_event_at >= getvariable('cutoff'), false) as continues,
    coalesce(greatest(started_at, updated_at, last_event_at) >= getvariable('cutoff'), false) as is_late,
    -- With no earlier copy, a late `updated_at` may be just the time of an export.
    is_late and not bool_and(is_late) over (partition by session_id) as is_revision
from fragments;

create or replace temp table chosen as
with changed as (
    select session_id from timed_fragments
    where continues or is_revision
    union
    select session_id from side_rows
    where assigned_at >= getvariable('cutoff')
)

select session_id from started
where became_idle_later or session_id in (from changed);

-- An outcome or a total has no time of its own, and was known no earlier than the session's end.
{% set totals = [
    'success', 'cost_usd', 'input_tokens', 'output_tokens', 'turn_total', 'tool_call_total', 'shell_call_total',
    'cache_read_tokens', 'cache_write_tokens', 'cache_write_1h_tokens', 'withdrawn'
] %}
create or replace temp view fragments as
select
    {% for column in fragment_columns if column not in totals %}
        {{ column }},
    {% endfor %}
    {% for column in totals %}
        if(continues or is_revision, null, {{ column }}) as {{ column }},
    {% endfor %}
    session_id
from timed_fragments
where not is_revision or first_event_at < getvariable('cutoff');

create or replace temp table earlier_side_rows as from side_rows;

delete from earlier_side_rows
where assigned_at >= getvariable('cutoff');

update earlier_side_rows set success = null
from timed_fragments
where earlier_side_rows.session_id = timed_fragments.session_id and timed_fragments.continues;

create or replace temp view side_rows as from earlier_side_rows;

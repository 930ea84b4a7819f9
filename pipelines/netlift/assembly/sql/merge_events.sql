-- Keeps one copy of each record, and numbers each session's events and turns.
-- This reads only the narrow columns, so that no text is sorted.
create or replace temp table event_order as
with copies as (
    select
        events.session_id,
        events.fragment_id,
        events.part,
        events.ordinal,
        events.key,
        events.rank,
        events.position,
        events.turn,
        events.fullness,
        changed_fragments.updated_at,
        coalesce(events.author = 'human' and events.thread = 'main', false) as starts_turn
    from events
    inner join changed_fragments
        on events.fragment_id = changed_fragments.fragment_id and events.part = changed_fragments.events_part
    anti join copied_keys on events.key = copied_keys.key and events.session_id = copied_keys.session_id
),

split_sessions as (
    select session_id from changed_fragments
    group by session_id
    having count(*) > 1
),

-- The best copy of a record is the newest, then the most complete.
superseded as (
    select
        copies.session_id,
        copies.key,
        copies.fragment_id
    from copies
    semi join split_sessions on copies.session_id = split_sessions.session_id
    group by copies.session_id, copies.key, copies.fragment_id
    qualify row_number() over (
        partition by copies.session_id, copies.key
        order by
            max(copies.updated_at) desc nulls last, sum(copies.fullness) desc, min(copies.rank) asc,
            copies.fragment_id asc
    ) > 1
)

select
    copies.fragment_id,
    copies.part,
    copies.ordinal,
    row_number() over in_order as seq,
    coalesce(copies.turn, greatest(1, count(*) filter (copies.starts_turn) over in_order)) as counted_turn
from copies
anti join superseded
    on
        copies.session_id = superseded.session_id and copies.key = superseded.key
        and copies.fragment_id = superseded.fragment_id
window in_order as (
    partition by copies.session_id
    order by copies.rank, copies.position, copies.key, copies.ordinal rows unbounded preceding
);

create or replace table landed.events as
select
    {% for column in content_columns %}
        events.{{ column }},
    {% endfor %}
    events.session_id,
    event_order.seq,
    -- A pre-extracted signal keeps the turn that its sender gave, or none.
    if(events.mark = 'signal', events.turn, event_order.counted_turn) as turn
from events
inner join event_order
    on
        events.fragment_id = event_order.fragment_id and events.part = event_order.part
        and events.ordinal = event_order.ordinal;

drop table event_order;

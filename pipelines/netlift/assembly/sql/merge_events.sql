-- Keeps one copy of each record, and numbers each session's events and turns.
-- Only the narrow columns are sorted, and no text.
create or replace temp table event_order as
-- The best copy of a record is the main thread's, then the newest, then the most complete.
with superseded as (
    select
        copies.session_id,
        copies.identity,
        copies.fragment_id
    from copies
    semi join split_sessions on copies.session_id = split_sessions.session_id
    group by copies.session_id, copies.identity, copies.fragment_id
    qualify row_number() over (
        partition by copies.session_id, copies.identity
        order by
            bool_or(copies.thread = 'main' and copies.kind != 'call') desc,
            max(copies.updated_at) desc nulls last, sum(copies.fullness) desc, min(copies.rank) asc,
            copies.fragment_id asc
    ) > 1
)

select
    copies.session_id,
    copies.thread,
    copies.author,
    copies.kind = 'call' or copies.author = 'agent' as is_agent,
    copies.fragment_id,
    copies.part,
    copies.ts,
    copies.ordinal,
    row_number() over in_order as seq,
    coalesce(
        copies.turn,
        greatest(1, count(*) filter (copies.author = 'human' and copies.thread = 'main') over in_order)
    ) as counted_turn
from copies
anti join superseded
    on
        copies.session_id = superseded.session_id and copies.identity = superseded.identity
        and copies.fragment_id = superseded.fragment_id
window in_order as (
    partition by copies.session_id
    order by copies.rank, copies.position, copies.key, copies.ordinal rows unbounded preceding
);

-- Where the log of a sub-agent's parent is missing, the first sub-agent stands in as the main thread.
create or replace temp table orphans as
select
    session_id,
    arg_min(thread, seq) as thread
from event_order
where is_agent
group by session_id
having not bool_or(thread = 'main');

create or replace temp view merged_events as
select
    {% for column in settled_columns %}
        events.{{ column }},
    {% endfor %}
    events.session_id,
    event_order.seq,
    event_order.author,
    if(event_order.thread = orphans.thread, 'main', event_order.thread) as thread,
    -- A pre-extracted signal keeps the turn that its sender gave, or none.
    if(events.mark = 'signal', events.turn, event_order.counted_turn) as turn
from events
inner join event_order
    on
        events.fragment_id = event_order.fragment_id and events.part = event_order.part
        and events.ordinal = event_order.ordinal
left join orphans on event_order.session_id = orphans.session_id;

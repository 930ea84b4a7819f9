-- Copies are chosen and events are numbered on the narrow columns alone, so that no text is sorted.
create or replace temp table places as
with copies as (
    select
        events.session_id, events.fragment_id, events.part, events.ordinal, events.key, events.rank,
        events.position, events.turn, events.fullness, work_fragments.updated_at,
        events.author is not distinct from 'human' and events.thread = 'main' as starts_turn
    from events
    inner join work_fragments
        on events.fragment_id = work_fragments.fragment_id and events.part = work_fragments.events_part
    anti join copied_keys on events.key = copied_keys.key and events.session_id = copied_keys.session_id
),

split_sessions as (
    select session_id from work_fragments group by session_id having count(*) > 1
),

losers as (
    select session_id, key, fragment_id
    from copies semi join split_sessions using (session_id)
    group by session_id, key, fragment_id
    qualify row_number() over (
        partition by session_id, key
        order by max(updated_at) desc nulls last, sum(fullness) desc, min(rank), fragment_id
    ) > 1
)

select
    fragment_id, part, ordinal,
    row_number() over in_order as seq,
    coalesce(turn, greatest(1, count(*) filter (starts_turn) over in_order)) as counted_turn
from copies anti join losers using (session_id, key, fragment_id)
window in_order as (
    partition by session_id order by rank, position, key, ordinal rows unbounded preceding
);

create or replace table landed.events as
select
    events.session_id,
    places.seq,
    -- A sender's own signal keeps the turn that it gave, or none.
    if(events.mark = 'signal', events.turn, places.counted_turn) as turn,
    events.* exclude (session_id, fragment_id, part, ordinal, fullness, global_key, rank, position, turn)
from events inner join places using (fragment_id, part, ordinal);

drop table places;

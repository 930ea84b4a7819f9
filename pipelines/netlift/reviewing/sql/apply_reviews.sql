-- Puts the labels of `counted` in place of the classifier's. A message that came after the draw keeps its
-- own. A session is left out if a reviewed message is no longer there.
create or replace temp table reviewed as
select
    counted.session_id,
    events.seq as position,
    counted.probability,
    counted.reviewer,
    counted.labels,
    list_sort([struct_extract(held, 'label') for held in coalesce(given.labels, [])])  -- noqa: RF02
        as predicted
from counted
left join landed.events
    on
        counted.session_id = events.session_id and counted.key = events.key and events.thread = 'main'
        and events.author = 'human' and counted.text_length is not distinct from events.text_length
left join landed.labels as given on events.session_id = given.session_id and events.seq = given.seq
qualify bool_and(events.seq is not null) over (partition by counted.session_id);

update landed.labels as given
set
    covered = true,
    labels = [
        struct_pack(label := held, confidence := 1.0, rule := null) for held in reviewed.labels  -- noqa: RF02
    ]
from reviewed
where given.session_id = reviewed.session_id and given.seq = reviewed.position;

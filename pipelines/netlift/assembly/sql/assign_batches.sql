-- A session is merged whole, in the batch of the last part that holds events of it.
update changed_fragments set batch = last_parts.batch
from (
    select
        fragments.session_id,
        max(part_batches.batch) as batch
    from changed_fragments as fragments
    inner join part_batches on fragments.events_part = part_batches.events_part
    group by fragments.session_id
) as last_parts
where changed_fragments.session_id = last_parts.session_id and last_parts.batch > 0;

create or replace temp view batch_fragments as
select * from changed_fragments  -- noqa: AM04
where batch = getvariable('batch');

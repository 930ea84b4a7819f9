-- The sessions that ended before a day, and the other ids that their fragments were landed under.
with expired as (
    select session_id from stored_fragments
    group by session_id
    having max(greatest(started_at, last_event_at)) < $horizon
)

select session_id from expired
union
select owners.session_id from owners inner join expired on owners.owner = expired.session_id

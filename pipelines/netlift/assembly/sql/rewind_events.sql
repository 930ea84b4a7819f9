-- Deletes the events from the cutoff on. One with no time is deleted if it follows a deleted one.
delete from landed.events
using (
    select
        session_id,
        min(seq) as seq
    from landed.events
    where ts >= getvariable('cutoff')
    group by session_id
) as first_late
where
    events.session_id = first_late.session_id
    and coalesce(events.ts >= getvariable('cutoff'), events.seq > first_late.seq);

update landed.sessions
set ended_at = greatest(started_at, (
    select max(events.ts) from landed.events
    where events.session_id = sessions.session_id
));

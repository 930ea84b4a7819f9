-- The sessions of the newest window that have a message for the classifier to get wrong.
select
    session_id,
    started_at,
    population || '|' || model as stratum
from sessions
where
    model is not null
    and session_id in (select follow_ups.session_id from follow_ups)
    and (session_date is null or $days::integer is null or $as_of::date - session_date < $days::integer)

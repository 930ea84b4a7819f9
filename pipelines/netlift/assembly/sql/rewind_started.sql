-- The sessions that had started by the cutoff, and whether the build took as idle one that then was not.
select
    session_id,
    ended_at >= $idle_before and ended_at < $built_idle_before as became_idle_later
from sessions
where coalesce(started_at < $cutoff, true)

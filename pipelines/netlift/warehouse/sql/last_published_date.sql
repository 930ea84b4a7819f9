select if(provisional, greatest(newest_session_at::date, leaderboard_as_of), leaderboard_as_of) as as_of
from freshness

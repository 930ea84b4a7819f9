select
    follow_ups.session_id,
    follow_ups.number::integer as number,
    follow_ups.is_correction as correction,
    follow_ups.is_complaint as complaint
from follow_ups
semi join window_sessions on follow_ups.session_id = window_sessions.session_id

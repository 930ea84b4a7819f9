-- An assigned unit may be a session or a user.
select
    session_id,
    user_key
from published.sessions
union all
select
    unit_key as session_id,
    unit_key as user_key
from published.assigned_units

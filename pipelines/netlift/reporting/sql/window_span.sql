-- sqlfluff:templater:jinja:context:window_sessions:select 1
with window_sessions as ({{ window_sessions }})

select
    count(*) filter (where regexp_full_match(session_id, $simulated_id)) as simulated_sessions,
    min(session_date) as first_day
from window_sessions

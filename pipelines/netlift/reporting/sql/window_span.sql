-- sqlfluff:templater:jinja:context:window_sessions:select 1
with window_sessions as ({{ window_sessions }})

select
    count(*) filter (where regexp_full_match(session_id, $simulated_id)) as simulated_sessions,
    bool_and(regexp_full_match(session_id, $simulated_id))
    filter (where population = 'live') as all_simulated,
    min(session_date) as first_day
from window_sessions

-- sqlfluff:templater:jinja:context:window_sessions:select 1
with window_sessions as ({{ window_sessions }})

select
    count(model) as with_model,
    (
        select count(*) from sessions
        where $as_of::date - sessions.session_date >= $days::integer
    ) as before_window,
    count(*) - count(model) as without_model
from window_sessions

-- Runs a query that may read `known_sessions` (all up to the date) and `window_sessions` (those that enter).
-- sqlfluff:templater:jinja:context:query:select * from window_sessions
with known_sessions as not materialized (
    select * from sessions
    where session_date is null or session_date <= $as_of::date
),

window_sessions as not materialized (
    select * from known_sessions
    where
        model is not null
        and (session_date is null or $days::integer is null or $as_of::date - session_date < $days::integer)
)

select * from ({{ query }})  -- noqa: AM04

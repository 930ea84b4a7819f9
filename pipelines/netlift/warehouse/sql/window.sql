-- Runs a query that may read `known_sessions` (all up to the date), `window_sessions` (those that enter) and
-- their `positions`.
-- sqlfluff:templater:jinja:context:query:select * from positions
with known_sessions as not materialized (
    select * from sessions
    where session_date is null or session_date <= $as_of::date
),

dated as not materialized (
    select
        *,
        session_date is null or $days::integer is null
        or $as_of::date - session_date < $days::integer as in_window
    from known_sessions
    where model is not null
),

running as (
    select distinct
        assignments.component,
        assignments.experiment
    from assignments
    inner join dated on assignments.session_id = dated.session_id
    where $days::integer is not null and dated.in_window and assignments.unit is distinct from 'session'
),

-- An assigned user is followed from their entry, which may lie before the window.
followed as (
    select assignments.session_id
    from assignments
    inner join running
        on
            assignments.component = running.component
            and assignments.experiment is not distinct from running.experiment
),

window_sessions as not materialized (
    select * from dated
    where in_window or (user_key is not null and session_id in (select followed.session_id from followed))
),

positions as (
    select
        session_id,
        (row_number() over (order by session_id) - 1)::uinteger as position
    from window_sessions
)

select * from ({{ query }})  -- noqa: AM04

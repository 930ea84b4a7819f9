-- The sessions in the report's window. Undated ones are in every window.
select *  -- noqa: AM04
from sessions
where
    session_date is null
    or (
        session_date <= $as_of::date
        and ($days::integer is null or $as_of::date - session_date < $days::integer)
    )

with by_session as (
    select
        session_id,
        count(*) as row_count,
        max(value) as value,
        session_id in (select sessions.session_id from sessions) as is_known
    from given_values
    group by session_id
)

select
    count(*) as ids,
    count(*) filter (is_known) as matched,
    count(*) filter (is_known and row_count > 1) as repeated,
    -- NaN sorts above every number. The square of a larger value could overflow in a variance.
    count(*) filter (is_known and abs(value) > 1e100) as infinite,
    min(value) filter (is_known) as low,
    max(value) filter (is_known) as high
from by_session

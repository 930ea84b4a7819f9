with excluded as (
    select count(distinct stored_fragments.session_id) as sessions_excluded
    from stored_fragments
    anti join fragments on stored_fragments.session_id = fragments.session_id
),

all_rows as (
    select count(*) as side_rows from side_rows
),

unmatched as (
    select count(*) as side_rows_unmatched
    from side_rows
    anti join stored_fragments on side_rows.session_id = stored_fragments.session_id
    anti join stored_fragments as users on side_rows.user_key = users.user_key
)

select
    excluded.sessions_excluded,
    all_rows.side_rows,
    unmatched.side_rows_unmatched
from excluded
cross join all_rows
cross join unmatched

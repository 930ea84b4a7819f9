-- The number of sessions up to a date, and a digest of their fragments.
with known as (
    select session_id from main.sessions
    where coalesce(session_date <= $as_of, true)
)

select
    count(distinct fragments.session_id) as sessions,
    left(md5(string_agg(fragments.fragment_id::varchar order by fragments.fragment_id)), 16) as digest
from state.fragments as fragments
semi join known on fragments.session_id = known.session_id

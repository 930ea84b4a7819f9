select session_id
from sessions
where starts_with(lower(session_id), lower($asked)) or contains(lower(session_id), '/' || lower($asked))
order by session_id = $asked desc, length(session_id) asc, session_id asc
limit 4

select session_id
from sessions
order by damerau_levenshtein(left(session_id, length($asked)), $asked), length(session_id), session_id
limit 1

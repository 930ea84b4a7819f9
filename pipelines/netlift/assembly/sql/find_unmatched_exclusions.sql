select unnest(sessions) as session_id from selection
except
select session_id from stored_fragments

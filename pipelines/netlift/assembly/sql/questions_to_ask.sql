-- The newest week first, and by chance within it, so that a spent budget favours no model.
select
    open_questions.session_id,
    open_questions.shape,
    open_questions.digest,
    open_questions.question_key,
    open_questions.question
from open_questions
inner join landed.sessions on open_questions.session_id = sessions.session_id
where coalesce(sessions.ended_at < $ended_before::timestamp, true)
order by
    date_trunc('week', sessions.started_at) desc nulls first, md5(open_questions.session_id) asc,
    open_questions.question_key asc

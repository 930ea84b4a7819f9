select
    session_id,
    list(step order by seq) as steps
from transcript_steps
where list_contains($chosen, session_id)
group by session_id

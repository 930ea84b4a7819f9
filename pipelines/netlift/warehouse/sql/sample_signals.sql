-- At most one signal of each session.
select {{ columns }}
from signals
where ($model is null or model = $model) and ($type is null or signal_type = $type)
qualify row_number() over (partition by session_id order by md5(session_id || position), signal_type) = 1
order by md5(session_id)
limit $limit

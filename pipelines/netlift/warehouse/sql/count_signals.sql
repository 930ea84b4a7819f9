select
    count(*) as signals,
    count(distinct session_id) as sessions
from signals
where ($model is null or model = $model) and ($type is null or signal_type = $type)

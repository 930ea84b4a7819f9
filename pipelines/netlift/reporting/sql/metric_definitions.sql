select
    metric,
    description,
    direction,
    is_rate,
    is_conditional,
    null_when
from metrics
order by weight_coding + weight_work + weight_chat desc, is_count asc, is_conditional asc, metric asc

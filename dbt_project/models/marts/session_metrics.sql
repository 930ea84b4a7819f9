with sessions as (
    select * from {{ ref('int_sessions') }}
),

metrics as (
    select * from {{ ref('metrics') }}
),

fractions as (
    select * from {{ ref('int_metrics') }}
),

own_metrics as (
    select * from {{ source('landed', 'own_metrics') }}
)

select
    fractions.session_id,
    fractions.metric,
    case
        when fractions.numerator / fractions.denominator > metrics.cap then metrics.cap
        else fractions.numerator / fractions.denominator
    end as value,
    fractions.numerator,
    fractions.denominator
from fractions
inner join metrics on fractions.metric = metrics.metric
union all
select
    own_metrics.session_id,
    own_metrics.metric,
    own_metrics.value,
    own_metrics.value as numerator,
    if(own_metrics.value is null, null, 1) as denominator
from own_metrics
semi join sessions on own_metrics.session_id = sessions.session_id

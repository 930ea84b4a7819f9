insert into session_metrics by name
select
    sessions.session_id,
    $metric as metric,
    given_values.value,
    given_values.value as numerator,
    if(given_values.value is null, null, 1) as denominator
from sessions
left join given_values on sessions.session_id = given_values.session_id

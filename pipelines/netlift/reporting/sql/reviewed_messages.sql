-- sqlfluff:templater:jinja:context:window_sessions:select * from sessions
with entered as ({{ window_sessions }})

select
    reviews.session_id,
    reviews.probability,
    reviews.reviewer,
    reviews.labels,
    reviews.predicted,
    entered.user_key
from reviews
inner join entered on reviews.session_id = entered.session_id
order by reviews.session_id, reviews.position

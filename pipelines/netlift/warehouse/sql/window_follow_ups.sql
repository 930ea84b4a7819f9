select
    positions.position,
    follow_ups.number::integer as number,
    follow_ups.is_correction as correction,
    follow_ups.is_complaint as complaint
from follow_ups
inner join positions on follow_ups.session_id = positions.session_id

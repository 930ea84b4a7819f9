select
    exchanges.session_id,
    exchanges.key,
    events.text_length,
    exchanges.text,
    exchanges.context,
    exchanges.previous,
    row_number() over (partition by exchanges.session_id order by exchanges.seq) as number
from exchanges
inner join landed.events on exchanges.session_id = events.session_id and exchanges.seq = events.seq
where not exchanges.is_first

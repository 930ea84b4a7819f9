-- Each session's signals of each type, summed with their signs and capped.
select
    positions.position,
    signals.signal_type as name,
    greatest(-signal_types.cap, least(signal_types.cap, sum(signals.polarity)))::double as value
from signals
inner join positions on signals.session_id = positions.session_id
inner join signal_types on signals.signal_type = signal_types.signal_type
group by positions.position, signals.signal_type, signal_types.cap

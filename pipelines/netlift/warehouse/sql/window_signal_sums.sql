-- Each session's signals of each type, summed with their signs and capped.
select
    signals.session_id,
    signals.signal_type as name,
    greatest(-signal_types.cap, least(signal_types.cap, sum(signals.polarity)))::double as value
from signals
inner join window_sessions on signals.session_id = window_sessions.session_id
inner join signal_types on signals.signal_type = signal_types.signal_type
group by signals.session_id, signals.signal_type, signal_types.cap

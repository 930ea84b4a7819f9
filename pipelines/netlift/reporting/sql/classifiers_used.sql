-- sqlfluff:templater:jinja:context:window_sessions:select 1
with window_sessions as ({{ window_sessions }})

select distinct split_part(signals.detector, ':', 1) as classifier
from signals
semi join window_sessions on signals.session_id = window_sessions.session_id
where
    list_contains($labels, signals.signal_type)
    and signals.detector not in ('button', 'pre_extracted')
    and signals.detector not like 'rule:%'
order by classifier

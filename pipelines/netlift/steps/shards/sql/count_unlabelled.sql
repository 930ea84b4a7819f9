-- How many fragments of each part belong to a session with no label yet.
select
    fragments.events_part,
    count(*) as unlabelled
from fragments
anti join labels on fragments.session_id = labels.session_id
where not fragments.pre_extracted
group by all
order by all

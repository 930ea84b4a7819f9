select
    counts,
    versions,
    excluded,
    seed
from runs
where status = 'published' and as_of = $as_of
order by started_at desc
limit 1

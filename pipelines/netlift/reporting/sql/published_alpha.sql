-- The error rate of the published intervals, where the run recorded it.
select (inputs ->> 'alpha')::double as alpha
from runs
where status = 'published' and as_of = $as_of::date and (inputs ->> 'alpha') is not null
order by started_at desc
limit 1

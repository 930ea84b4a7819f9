select
    stage,
    suite,
    count(*) filter (where passed) as passed,
    count(*) as checks
from gate_checks
group by stage, suite
order by stage desc, suite asc

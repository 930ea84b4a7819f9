-- One row for each faulty version, with its plainest symptom.
select
    changes.harness,
    changes.harness_version,
    changes.week,
    checks.description,
    changes.sessions,
    changes.share,
    changes.earlier_share,
    bool_or(changes.symptom = 'no_prompts') over by_version as lacks_prompts,
    bool_or(changes.symptom != 'no_prompts') over by_version as lacks_calls
from format_changes as changes
inner join format_checks as checks on changes.symptom = checks.symptom
window by_version as (partition by changes.harness, changes.harness_version, changes.week)
qualify
    row_number() over (
        partition by changes.harness, changes.harness_version, changes.week
        order by changes.share - changes.earlier_share desc, changes.symptom asc
    ) = 1
order by changes.sessions desc, changes.harness asc, changes.harness_version asc, changes.week asc

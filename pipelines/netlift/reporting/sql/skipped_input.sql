select
    count(*) filter (where status = 'unclaimed') as unknown_format,
    count(*) filter (where status = 'unreadable') as unreadable,
    (select count(*) from rejects) as rejected_records,
    sum(without_consent) as without_consent,
    sum(duplicates) as duplicates
from files

description: >
  Most of the records that were read since the last publication are readable. So are most of those since the last
  full run, since small batches can each pass. A few rejects block nothing, so 20 or fewer always pass. A file that
  is gone or excluded no longer counts.
query: |
  with publications as (
    select coalesce(max(run_id), '') as run_id from runs where status in ('published', 'provisional')
    union
    select coalesce(max(run_id), '') from runs where status = 'published'
  )
  select
    sum(rejected) / sum(greatest(records, rejected)) as rejected_share,
    sum(rejected) as row_count,
    arg_max(file, rejected, 5) filter (rejected > 0) as file
  from publications
  inner join files on files.run_id > publications.run_id
  where status = 'read' and in_last_run is not false
  group by publications.run_id
  having sum(rejected) > 20
  order by rejected_share desc
  limit 1
expectations:
  - description: at least half of the newest records are readable; `netlift inspect` shows what to mend or exclude
    type: expect_column_values_to_be_between
    kwargs: {column: rejected_share, max_value: 0.5}

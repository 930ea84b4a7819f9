-- sqlfluff:templater:jinja:context:files:'a.parquet'
select
    -- Files written by different releases have different columns.
    columns(* exclude (url)),
    substr(url, {{ start }}) as part
from read_parquet([{{ files }}], filename = 'url', union_by_name = true, hive_partitioning = false)

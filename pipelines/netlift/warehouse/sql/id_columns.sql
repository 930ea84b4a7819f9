-- Each published table, with those of its columns that identify a session or a user.
select
    table_name,
    list(column_name) filter (column_name in ('session_id', 'user_key', 'unit_key')) as id_columns
from duckdb_columns()
where database_name = 'published'
group by table_name

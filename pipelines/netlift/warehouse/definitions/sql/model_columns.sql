select
    stored.table_name,
    stored.comment,
    list((fields.column_name, fields.data_type, coalesce(fields.comment, '')) order by fields.column_index)
        as table_columns
from duckdb_tables() as stored
inner join duckdb_columns() as fields
    on stored.database_oid = fields.database_oid and stored.table_oid = fields.table_oid
where
    stored.database_name = coalesce($catalog, current_database()) and stored.schema_name = $schema_name
    and list_contains($table_names, stored.table_name)
group by stored.table_name, stored.comment
order by stored.table_name

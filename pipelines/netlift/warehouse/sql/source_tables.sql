-- Each table of the attached database `source`, with its columns.
select
    stored.schema_name,
    stored.table_name,
    stored.comment,
    list(
        { 'name': fields.column_name, 'type': fields.data_type, 'comment': fields.comment }
        order by fields.column_index
    ) as table_columns
from duckdb_tables() as stored
inner join duckdb_columns() as fields
    on stored.database_oid = fields.database_oid and stored.table_oid = fields.table_oid
where stored.database_name = 'source'
group by stored.schema_name, stored.table_name, stored.comment

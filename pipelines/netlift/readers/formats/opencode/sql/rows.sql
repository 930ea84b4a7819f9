select * from {{ table | default('message') }}
order by {{ session_column | default('session_id') }}

-- The columns differ between versions.
select * from {{ table | default('message') }}  -- noqa: AM04
order by {{ session_column | default('session_id') }}

-- sqlfluff:templater:jinja:context:table:sessions
select
    count(*) as row_count,
    sum(hash(mart.session_id)) as digest
from main.{{ table }} as mart
anti join landed.changed_sessions on mart.session_id = changed_sessions.session_id

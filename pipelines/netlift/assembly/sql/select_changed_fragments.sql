-- Two workers may have landed the same fragment; either copy will do. DISTINCT ON would not spill to disk.
create or replace temp table changed_fragments as
select
    {% for column in fragment_columns %}
        fragments.{{ column }},
    {% endfor %}
    fragments.session_id
from fragments
semi join landed.changed_sessions on fragments.session_id = changed_sessions.session_id
qualify
    row_number() over (
        partition by fragments.session_id, fragments.fragment_id order by fragments.events_part
    ) = 1;

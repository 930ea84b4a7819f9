create or replace temp table changed_fragments as
select
    {% for column in fragment_columns %}
        fragments.{{ column }},
    {% endfor %}
    fragments.session_id,
    0 as batch
from fragments
semi join landed.changed_sessions on fragments.session_id = changed_sessions.session_id;

-- Two workers may have landed the same fragment; either copy will do.
delete from changed_fragments
where rowid in (
    select copies.rowid from changed_fragments as copies
    qualify row_number() over (
        partition by copies.session_id, copies.fragment_id order by copies.events_part
    ) > 1
);

-- The lake's events, each under the id of the session that absorbed it, if one did.
create or replace temp view events as
select
    {% for column in event_columns %}
        lake_events.{{ column }},
    {% endfor %}
    lake_events.part,
    coalesce(owners.owner, lake_events.session_id) as session_id
from lake_events
left join owners on lake_events.session_id = owners.session_id;

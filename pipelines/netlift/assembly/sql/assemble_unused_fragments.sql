-- A superseded copy or an excluded session may count later, so it needs its features too, before its text
-- is deleted. Each such fragment is assembled as a session of its own.
create or replace temp table unused as
with used as (
    select event_id(session_id, used_events) as id from landed.used_events
),

owned as (
    select
        text_events.*,
        coalesce(owners.owner, text_events.session_id) as owner
    from text_events
    left join owners on text_events.session_id = owners.session_id
),

identified as (
    select
        fragment_id,
        event_id(owner, owned) as id
    from owned
)

select distinct identified.fragment_id
from identified
anti join used on identified.id = used.id;

insert into landed.events by name
with unused_events as (
    select distinct on (fragment_id, ordinal) * from text_events
    where fragment_id in (from unused)
)

select
    {% for column in content_columns %}
        {{ column }},
    {% endfor %}
    'fragment ' || fragment_id as session_id,
    row_number() over in_order as seq,
    coalesce(turn, greatest(1, count(*) filter (author = 'human' and thread = 'main') over in_order)) as turn
from unused_events
window in_order as (partition by fragment_id order by rank, position, key, ordinal rows unbounded preceding);

insert into landed.sessions by name
select distinct on (fragment_id)
    'fragment ' || fragment_id as session_id,
    source_format,
    tools
from lake_fragments
where fragment_id in (from unused);

-- A copy that lost, or a session that is excluded, may count later. Its fragment stands in as a session.
create or replace temp table unused as
with used as (
    select identity(session_id, e) as id from landed.events as e
)

select distinct fragment_id
from text_events as e left join owners using (session_id)
anti join used on identity(coalesce(owner, session_id), e) = used.id;

alter table landed.events rename to used_events;
alter table landed.sessions rename to used_sessions;
alter table landed.labels rename to used_labels;
alter table landed.categories rename to used_categories;

create table landed.events as from landed.used_events limit 0;
insert into landed.events by name
select
    'fragment ' || fragment_id as session_id,
    row_number() over in_order as seq,
    coalesce(turn, greatest(1, count(*) filter (author = 'human' and thread = 'main') over in_order)) as turn,
    * exclude (session_id, fragment_id, part, ordinal, fullness, global_key, rank, position, turn)
from (select distinct on (fragment_id, ordinal) * from text_events semi join unused using (fragment_id))
window in_order as (partition by fragment_id order by rank, position, key, ordinal rows unbounded preceding);

create table landed.sessions as from landed.used_sessions limit 0;
insert into landed.sessions by name
select distinct on (fragment_id) 'fragment ' || fragment_id as session_id, source_format, tools
from lake_fragments semi join unused using (fragment_id);

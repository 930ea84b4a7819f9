-- A part of a session that could not name it, such as a trace or a sub-agent's own sub-agent, was landed
-- under another id. It joins the session at the end of the chain that absorbs that id.
create or replace temp table owners as
with recursive links as (
    select absorbed as session_id, min(session_id) as owner
    from (select session_id, unnest(absorbs) as absorbed from lake_fragments)
    group by absorbed
),

chains as (
    select session_id, owner, [session_id] as passed from links
    union all
    select chains.session_id, links.owner, list_append(chains.passed, chains.owner)
    from chains inner join links on chains.owner = links.session_id
    where not list_contains(chains.passed, chains.owner)
)

select session_id, owner from chains where owner not in (select session_id from links);

create or replace temp view stored_fragments as
select * exclude (owner) replace (coalesce(owner, session_id) as session_id)
from lake_fragments left join owners using (session_id);

create or replace temp table excluded_sessions as
with spans as (
    select unnest(dates) as span from selection
),

starts as (
    select session_id, min(least(started_at, first_event_at))::date as day
    from stored_fragments
    where exists (from spans)
    group by session_id
)

select unnest(sessions) as session_id from selection
union
select session_id from starts inner join spans on day between span[1] and span[2];

create or replace temp view fragments as
select * from stored_fragments
anti join excluded_sessions using (session_id)
anti join (select unnest(sources) as source from selection) using (source)
anti join (select unnest(fragment_ids) as fragment_id from selection) using (fragment_id)
where consent or not (select require_consent from selection);

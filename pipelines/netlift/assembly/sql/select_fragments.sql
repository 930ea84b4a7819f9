-- A part of a session that could not name it, such as a trace or a sub-agent's own sub-agent, was landed
-- under another id. It joins the session at the end of the chain that absorbs that id.
create or replace temp table owners as
with recursive absorptions as (
    select
        session_id,
        unnest(absorbs) as absorbed
    from lake_fragments
),

origins as (
    select
        session_id,
        last_event_at,
        unnest(roots) as root
    from lake_fragments
),

-- Of the sessions that share the history, the one taken over is the last that ended before its successor.
takeovers as (
    select
        origins.session_id,
        successors.session_id as absorbed
    from lake_fragments as successors
    inner join origins on successors.takes_over = origins.root and successors.session_id != origins.session_id
    qualify row_number() over (
        partition by successors.session_id
        order by
            origins.last_event_at > successors.last_event_at asc, origins.last_event_at desc,
            origins.session_id asc
    ) = 1
),

claims as (
    from absorptions
    union all
    from takeovers
),

links as (
    select
        absorbed as session_id,
        min(session_id) as owner
    from claims
    group by absorbed
),

chains as (
    select
        session_id,
        owner,
        [session_id] as visited
    from links
    union all
    select
        chains.session_id,
        links.owner,
        list_append(chains.visited, chains.owner) as visited
    from chains
    inner join links on chains.owner = links.session_id
    where not list_contains(chains.visited, chains.owner)
)

select
    chains.session_id,
    chains.owner
from chains
anti join links on chains.owner = links.session_id;

create or replace temp view stored_fragments as
select
    {% for column in fragment_columns %}
        lake_fragments.{{ column }},
    {% endfor %}
    coalesce(owners.owner, lake_fragments.session_id) as session_id
from lake_fragments
left join owners on lake_fragments.session_id = owners.session_id;

create or replace temp table excluded_sessions as
with spans as (
    select unnest(dates) as span from selection
),

starts as (
    select
        session_id,
        min(least(started_at, first_event_at))::date as day
    from stored_fragments
    where exists (from spans)
    group by session_id
)

select unnest(sessions) as session_id from selection
union
select starts.session_id
from starts
inner join spans on starts.day between spans.span[1] and spans.span[2];

create or replace temp view fragments as
with excluded_sources as (
    select unnest(sources) as source from selection
),

excluded_fragments as (
    select unnest(fragment_ids) as fragment_id from selection
)

select
    {% for column in fragment_columns %}
        stored_fragments.{{ column }},
    {% endfor %}
    stored_fragments.session_id
from stored_fragments
anti join excluded_sessions on stored_fragments.session_id = excluded_sessions.session_id
anti join excluded_sources on stored_fragments.source = excluded_sources.source
anti join excluded_fragments on stored_fragments.fragment_id = excluded_fragments.fragment_id
where stored_fragments.consent or not (select selection.require_consent from selection);

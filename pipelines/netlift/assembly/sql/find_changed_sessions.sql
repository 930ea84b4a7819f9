create schema if not exists state;
create schema if not exists landed;
create table if not exists landed.changed_sessions (session_id varchar);
create table if not exists state.fragments (session_id varchar, fragment_id bigint, ended_at timestamp);
create table if not exists state.global_keys (key varchar, session_id varchar);

create or replace table landed.settings as select getvariable('idle_before') as idle_before;

create or replace temp table found_projects as from projects;

create or replace temp table live_fragments as
select distinct
    session_id,
    fragment_id,
    greatest(started_at, last_event_at) as ended_at
from fragments
union all
-- What the side tables say of a session counts as one more fragment, so a change in it is noticed.
select
    session_id,
    (hash(assignments, success, features) >> 1)::bigint as fragment_id,
    null as ended_at
from side_facts
union all
-- So does a project, which another session can change.
select
    session_id,
    (hash(project) >> 1)::bigint as fragment_id,
    null as ended_at
from found_projects
where session_id in (select fragments.session_id from fragments);

insert into landed.changed_sessions
with changed as (
    select live.session_id
    from live_fragments as live
    anti join state.fragments as built
        on live.session_id = built.session_id and live.fragment_id = built.fragment_id
    union
    select built.session_id
    from state.fragments as built
    anti join live_fragments as live
        on built.session_id = live.session_id and built.fragment_id = live.fragment_id
    union
    -- These may have been running at the last build, and are idle now.
    select session_id from live_fragments
    where ended_at >= getvariable('was_idle_before') and ended_at < getvariable('idle_before')
)

select session_id from changed
except
select session_id from landed.changed_sessions;

delete from state.fragments
where session_id in (from landed.changed_sessions);

insert into state.fragments
select
    live.session_id,
    live.fragment_id,
    live.ended_at
from live_fragments as live
semi join landed.changed_sessions on live.session_id = changed_sessions.session_id;

drop table live_fragments;

create schema if not exists state;
create schema if not exists landed;
create table if not exists landed.work (session_id varchar);
create table if not exists state.fragments (session_id varchar, fragment_id bigint, ended_at timestamp);
create table if not exists state.global_keys (key varchar, session_id varchar);

create or replace table landed.settings as select getvariable('idle_before') as idle_before;

create or replace temp table live_fragments as
select distinct session_id, fragment_id, greatest(started_at, last_event_at) as ended_at from fragments
union all
-- What the side tables say of a session counts as one more fragment, so a change in it is work.
select session_id, (hash(assignments, success, features) >> 1)::bigint, null from side_facts;

insert into landed.work
select session_id from (
    select session_id from live_fragments anti join state.fragments using (session_id, fragment_id)
    union
    select session_id from state.fragments anti join live_fragments using (session_id, fragment_id)
    union
    -- These may have been running at the last build, and are idle now.
    select session_id from live_fragments
    where ended_at >= getvariable('was_idle_before') and ended_at < getvariable('idle_before')
)
except
select session_id from landed.work;

delete from state.fragments where session_id in (select session_id from landed.work);
insert into state.fragments select * from live_fragments semi join landed.work using (session_id);

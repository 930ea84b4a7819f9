-- A resumed session repeats records of another. Which of them owns a record can change when either
-- does, so every session that shares a record with a changed one, now or before, is rebuilt too.
create or replace temp table changed_keys as
select distinct
    events.key,
    events.session_id
from events
semi join changed_fragments
    on events.session_id = changed_fragments.session_id and events.fragment_id = changed_fragments.fragment_id
where events.global_key;

create or replace temp table related_sessions as
with affected_keys as (
    select key from changed_keys
    union all
    select global_keys.key
    from state.global_keys
    semi join landed.changed_sessions on global_keys.session_id = changed_sessions.session_id
)

select distinct global_keys.session_id
from state.global_keys
semi join affected_keys on global_keys.key = affected_keys.key;

delete from state.global_keys
where session_id in (from landed.changed_sessions);

insert into state.global_keys
select
    key,
    session_id
from changed_keys;

drop table changed_keys;

insert into landed.changed_sessions
select session_id from related_sessions
except
select session_id from landed.changed_sessions;

-- A shared record belongs to the session that was opened first, where the logs say so, and otherwise to
-- the one that ended first: the other one forked or resumed it.
create or replace temp table copied_keys as
with rebuilt_keys as (
    select key from state.global_keys
    where session_id in (from landed.changed_sessions)
),

repeated as (
    select key from state.global_keys
    where key in (from rebuilt_keys)
    group by key
    having count(*) > 1
),

shared as (
    select
        global_keys.key,
        global_keys.session_id
    from state.global_keys
    semi join repeated on global_keys.key = repeated.key
),

endings as (
    select
        fragments.session_id,
        min(fragments.started_at) as started_at,
        max(greatest(fragments.started_at, fragments.last_event_at)) as ended_at
    from fragments
    semi join shared on fragments.session_id = shared.session_id
    group by fragments.session_id
)

select
    shared.key,
    shared.session_id
from shared
inner join endings on shared.session_id = endings.session_id
qualify row_number() over (
    partition by shared.key
    order by endings.started_at asc nulls last, endings.ended_at asc, shared.session_id asc
) > 1;

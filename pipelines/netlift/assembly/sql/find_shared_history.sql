-- A resumed session repeats records of another. Which of them owns a record can change when either
-- does, so every session that shares a record with a changed one, now or before, is work too.
create or replace temp table work_keys as
select distinct key, session_id from events semi join work_fragments using (session_id, fragment_id)
where global_key;

create or replace temp table sharers as
select distinct session_id from state.global_keys
where key in (
    select key from work_keys
    union all
    select key from state.global_keys semi join landed.work using (session_id)
);

delete from state.global_keys where session_id in (select session_id from landed.work);
insert into state.global_keys select * from work_keys;
insert into landed.work select session_id from sharers except select session_id from landed.work;

-- A shared record belongs to the session that ended first: the other one went on from it.
create or replace temp table copied_keys as
with shared as (
    select * from state.global_keys
    where key in (select key from state.global_keys group by key having count(*) > 1)
),

endings as (
    select session_id, max(ended_at) as ended_at
    from state.fragments semi join shared using (session_id)
    group by session_id
)

select key, session_id from shared inner join endings using (session_id)
qualify row_number() over (partition by key order by ended_at, session_id) > 1;

create schema if not exists state;
create schema if not exists landed;
create table if not exists state.unanswered (session_id varchar);
create table if not exists landed.changed_sessions (session_id varchar);

insert into landed.changed_sessions
select session_id from state.unanswered
except
select session_id from landed.changed_sessions;

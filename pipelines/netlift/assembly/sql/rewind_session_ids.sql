-- The sessions whose rows in the build database must be hidden.
create table rewound as
select session_id from rebuilt
union
select session_id from sessions
where started_at >= getvariable('cutoff');

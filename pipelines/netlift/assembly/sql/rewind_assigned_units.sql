delete from assigned_units
where assigned_at >= getvariable('cutoff');

create temp table rewound_units as
select unnest([sessions.session_id, sessions.user_key]) as unit_key
from build.main.sessions
semi join rewound on sessions.session_id = rewound.session_id;

create temp table units_with_session as
select unnest([session_id, user_key]) as unit_key from sessions;

update assigned_units set has_session = coalesce(unit_key in (from units_with_session), false)
where unit_key in (from rewound_units);

drop table rewound_units;
drop table units_with_session;

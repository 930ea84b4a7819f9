-- Only rows under the workspace's own names are taken from its database, where its SQL could change others.
create or replace table definitions as from own.main.definitions;
create or replace table session_scopes as from own.main.session_scopes;

create or replace table own_metrics as
from own.main.metrics
where metric in (
    select definitions.name from definitions
    where definitions.kind in ('metric', 'signal')
);

create or replace table own_signal_types as
from own.main.signal_types
where signal_type in (
    select definitions.name from definitions
    where definitions.kind = 'signal'
);

create or replace table own_session_metrics as
from own.main.session_metrics
where metric in (
    select definitions.name from definitions
    where definitions.kind = 'metric'
);

create or replace view metrics as
from build.main.metrics
union all
from own_metrics;

create or replace view signal_types as
from build.main.signal_types
union all
from own_signal_types;

drop view if exists built_session_metrics;
alter view session_metrics rename to built_session_metrics;

create view session_metrics as
from built_session_metrics
union all
from own_session_metrics;

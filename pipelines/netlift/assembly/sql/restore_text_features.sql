-- Where the text was deleted, use the features stored with the event, whatever today's rules would say.
create or replace temp table stored_features as
with parsed as (
    select
        session_id,
        seq,
        from_json(residue, '{
            "classifier": "varchar", "language": "varchar", "covered": "boolean", "task_category": "varchar",
            "labels": [{"label": "varchar", "confidence": "double", "rule": "varchar"}], "stand_in": "varchar",
            "task_kind": "varchar"
        }') as features
    from landed.events
    where residue is not null and kind != 'call'
)

select
    session_id,
    seq,
    struct_extract(features, 'classifier') as classifier,
    struct_extract(features, 'language') as language,
    struct_extract(features, 'covered') as covered,
    struct_extract(features, 'task_category') as task_category,
    struct_extract(features, 'task_kind') as task_kind,
    struct_extract(features, 'labels') as labels,
    struct_extract(features, 'stand_in') as placeholder
from parsed;

insert into landed.labels by name
select
    session_id,
    seq,
    classifier,
    language,
    covered,
    labels
from stored_features
where classifier is not null;

update landed.categories set task_category = kept.task_category, task_kind = kept.task_kind
from stored_features as kept
where categories.session_id = kept.session_id and categories.request_seq = kept.seq;

update landed.events set text = stored_features.placeholder
from stored_features
where events.session_id = stored_features.session_id and events.seq = stored_features.seq;

update landed.commands
set
    program = null, role = facts ->> 'role', hidden_by = facts ->> 'hidden_by', intent = facts ->> 'intent',
    needs = facts ->> 'needs', offers = facts ->> 'offers', offers_if_clean = facts ->> 'offers_if_clean',
    offers_if_passed = facts ->> 'offers_if_passed', ignores_missing = (facts ->> 'ignores_missing')::boolean,
    -- Format 1 of the lake kept only the main program's role.
    checks = coalesce(facts ->> 'checks', if((facts ->> 'role') in ('test', 'build'), facts ->> 'role', '')),
    hides_check = coalesce((facts ->> 'hides_check')::boolean, (facts ->> 'hidden_by') is not null),
    deliveries = coalesce(facts ->> 'deliveries', '')
from (
    select
        command,
        any_value(residue) -> 'command' as facts
    from landed.events
    where residue is not null and is_shell
    group by command
) as kept
where commands.command = kept.command;

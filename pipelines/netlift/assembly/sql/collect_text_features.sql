-- Everything that later steps derive from each event's text, as JSON for the lake's column `residue`.
-- If a dbt model starts to read more from the text, add it here and in restore_text_features.sql.
create or replace temp table text_features as
with command_facts as (
    select
        command,
        {
            'role': role, 'hidden_by': hidden_by, 'intent': placeholder(intent), 'needs': hash_keys(needs),
            'offers': hash_keys(offers), 'offers_if_clean': hash_keys(offers_if_clean),
            'offers_if_passed': hash_keys(offers_if_passed), 'ignores_missing': ignores_missing,
            'checks': checks, 'hides_check': hides_check, 'deliveries': deliveries
        } as facts
    from landed.commands
),

with_text as (
    select
        event_id(session_id, events) as id,
        session_id,
        seq,
        kind,
        command,
        text is not null and (author != 'agent' or mark = 'signal') as is_said
    from landed.events
    where residue is null
),

calls as (
    select
        session_id,
        seq,
        rule,
        changes_files,
        list_transform(failed_tests, lambda name: salted_hash('|' || name)) as failed_tests
    from main_intermediate.int_calls
)

select distinct on (with_text.id)
    with_text.id,
    case
        when with_text.kind = 'call'
            then to_json({
                'rule': calls.rule, 'failed_tests': calls.failed_tests, 'command': command_facts.facts,
                'changes_files': calls.changes_files
            })
        when with_text.is_said
            then to_json({
                'classifier': labels.classifier, 'language': labels.language, 'covered': labels.covered,
                'labels': labels.labels, 'task_category': categories.task_category,
                'task_kind': categories.task_kind, 'stand_in': placeholders.placeholder
            })
        when placeholders.placeholder is not null then to_json({ 'stand_in': placeholders.placeholder })
    end::varchar as features
from with_text
left join calls on with_text.session_id = calls.session_id and with_text.seq = calls.seq
left join main_intermediate.int_text_placeholders as placeholders
    on with_text.session_id = placeholders.session_id and with_text.seq = placeholders.seq
left join landed.labels on with_text.session_id = labels.session_id and with_text.seq = labels.seq
left join landed.categories on with_text.session_id = categories.session_id
left join command_facts on with_text.command = command_facts.command
order by with_text.id, with_text.seq;

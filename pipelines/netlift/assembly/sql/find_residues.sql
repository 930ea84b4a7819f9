-- All that the later steps take from each event's text. A model that comes to read more, beyond
-- choosing a call's rule, needs it here and in restore_residues.sql.
create or replace temp table residues as
with facts as (
    select
        command,
        {
            'role': role, 'hidden_by': hidden_by, 'intent': token(intent), 'needs': veil_keys(needs),
            'offers': veil_keys(offers), 'offers_if_clean': veil_keys(offers_if_clean),
            'offers_if_passed': veil_keys(offers_if_passed), 'ignores_missing': ignores_missing
        } as facts
    from landed.commands
)

select distinct on (id)
    identity(e.session_id, e) as id,
    case
        when e.kind = 'call' then to_json({
            'rule': calls.rule,
            'failed_tests': list_transform(calls.failed_tests, lambda name: veil('|' || name)),
            'command': facts.facts
        })
        when e.text is not null and (e.author = 'human' or e.mark = 'signal') then to_json({
            'classifier': labels.classifier, 'language': labels.language, 'covered': labels.covered,
            'labels': labels.labels, 'task_category': categories.task_category, 'stand_in': cues.stand_in
        })
    end::varchar as residue
from landed.events as e
left join main_intermediate.int_calls as calls on e.session_id = calls.session_id and e.seq = calls.seq
left join main_intermediate.int_stand_ins as cues on e.session_id = cues.session_id and e.seq = cues.seq
left join landed.labels on e.session_id = labels.session_id and e.seq = labels.seq
left join landed.categories on e.session_id = categories.session_id
left join facts on e.command = facts.command
where e.residue is null
order by id, e.seq;

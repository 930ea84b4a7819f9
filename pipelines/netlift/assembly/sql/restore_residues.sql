-- Where no text was kept, what was derived from it stands, whatever today's classifier and rules would say.
create or replace temp table kept_words as
select session_id, seq, turn, thread, author, unnest(from_json(residue, '{
    "classifier": "varchar", "language": "varchar", "covered": "boolean", "task_category": "varchar",
    "labels": [{"label": "varchar", "confidence": "double", "rule": "varchar"}], "stand_in": "varchar"
}'))
from landed.events
where residue is not null and kind != 'call';

insert into landed.labels by name
select session_id, seq, classifier, language, covered, labels from kept_words where classifier is not null;

update landed.categories set task_category = kept.task_category
from (
    select session_id, arg_min(task_category, seq) as task_category from kept_words
    where author = 'human' and thread = 'main' and turn = 1
    group by session_id
) as kept
where categories.session_id = kept.session_id;

update landed.events set text = stand_in
from kept_words
where events.session_id = kept_words.session_id and events.seq = kept_words.seq;

update landed.commands
set
    role = facts ->> 'role', hidden_by = facts ->> 'hidden_by', intent = facts ->> 'intent',
    needs = facts ->> 'needs', offers = facts ->> 'offers', offers_if_clean = facts ->> 'offers_if_clean',
    offers_if_passed = facts ->> 'offers_if_passed', ignores_missing = (facts ->> 'ignores_missing')::boolean
from (
    select command, any_value(residue) -> 'command' as facts from landed.events
    where residue is not null and is_shell
    group by command
) as kept
where commands.command = kept.command;

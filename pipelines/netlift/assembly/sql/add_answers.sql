insert into state.unanswered
select distinct session_id from open_questions;

insert into landed.own_metrics by name
select
    sessions.session_id,
    questions.signal_type as metric,
    current_answers.is_yes::integer as value
from landed.sessions
cross join questions
left join current_answers
    on
        sessions.session_id = current_answers.session_id
        and questions.question_key = current_answers.question_key;

-- A signal stands at the step that its evidence quotes, or else at the last.
insert into landed.own_signals by name
select
    current_answers.session_id,
    coalesce(min(transcript_steps.seq), transcripts.last_seq) as seq,
    questions.signal_type,
    questions.polarity,
    questions.detector,
    current_answers.evidence
from current_answers
inner join questions on current_answers.question_key = questions.question_key
inner join transcripts on current_answers.session_id = transcripts.session_id
left join transcript_steps
    on
        current_answers.session_id = transcript_steps.session_id
        and contains(transcript_steps.step, nullif(current_answers.evidence, ''))
where current_answers.is_yes
group by
    current_answers.session_id, transcripts.last_seq, questions.signal_type, questions.polarity,
    questions.detector, current_answers.evidence;

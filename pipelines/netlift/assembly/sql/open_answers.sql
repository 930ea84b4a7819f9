-- Each session's answer to each question, for the session as it now stands.
create or replace temp view current_answers as
select
    answers.session_id,
    answers.question_key,
    answers.is_yes,
    answers.evidence
from answers
inner join transcripts on answers.session_id = transcripts.session_id and answers.shape = transcripts.shape
where answers.digest = transcripts.digest or not transcripts.has_text
qualify row_number() over (
    partition by answers.session_id, answers.question_key order by answers.answered_at desc
) = 1;

create or replace temp view open_questions as
select distinct
    transcripts.session_id,
    transcripts.shape,
    transcripts.digest,
    questions.question_key,
    questions.question
from transcripts
cross join questions
anti join current_answers
    on
        transcripts.session_id = current_answers.session_id
        and questions.question_key = current_answers.question_key
where transcripts.has_text;

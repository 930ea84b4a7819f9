-- Each step of a session as the language model reads it. No step says which model took it.
create or replace temp view transcript_steps as
select
    session_id,
    seq,
    residue is not null as is_deleted,
    coalesce(text, command, arguments, output) is not null as has_words,
    concat_ws('|', kind, author, tool, text_length, output_length, exit_code, status) as shape,
    concat(
        if(thread = 'main', '', 'sub-agent '),
        case
            when kind = 'call'
                then concat(
                    'call to ', tool, ': ', coalesce(command, arguments), chr(10), 'result', ' ' || status,
                    ' exit ' || exit_code, ': ', output
                )
            else concat(if(author = 'human', 'user', author), ': ', text)
        end
    ) as step
from landed.events
where kind = 'call' or (kind = 'message' and (text is not null or residue is not null));

-- `shape` outlasts the text, and so finds the answer for a session whose text has been deleted.
create or replace temp table transcripts as
select
    session_id,
    max(seq) as last_seq,
    bool_or(has_words) and not bool_or(is_deleted) as has_text,
    md5(string_agg(shape, chr(10) order by seq)) as shape,
    md5(getvariable('salt') || string_agg(md5(step), '' order by seq)) as digest
from transcript_steps
group by session_id;

-- Each session's opening request: what it was asked before the model acted. Anything later is an outcome.
with main_thread as not materialized (
    select
        session_id,
        seq,
        turn,
        kind,
        author,
        text_length
    from landed.events
    where thread = 'main' and kind != 'mark'
),

firsts as (
    select
        session_id,
        min(seq) filter (author != 'agent') as prompt_seq,
        min(seq) filter (kind = 'call') as call_seq
    from main_thread
    group by session_id
),

-- A greeting that opens a chat answers nothing, so the model has not acted yet.
first_replies as (
    select
        main_thread.session_id,
        min(main_thread.seq) as seq
    from main_thread
    inner join firsts on main_thread.session_id = firsts.session_id
    where main_thread.author = 'agent' and main_thread.seq > firsts.prompt_seq
    group by main_thread.session_id
),

-- A person's first words, or else the last command, plan or prompt from a harness or a parent agent.
-- A notice has no length. Deleted text keeps its length.
requests as (
    select
        main_thread.session_id,
        coalesce(
            min(main_thread.seq) filter (main_thread.author = 'human'),
            max(main_thread.seq) filter (main_thread.author != 'human'),
            max(main_thread.seq)
        ) as seq
    from main_thread
    inner join firsts on main_thread.session_id = firsts.session_id
    left join first_replies on main_thread.session_id = first_replies.session_id
    where
        (main_thread.author = 'human' or main_thread.text_length > 0) and main_thread.turn = 1
        and (main_thread.seq < least(firsts.call_seq, first_replies.seq)) is not false
    group by main_thread.session_id
)

select
    sessions.session_id,
    requests.seq as request_seq,
    events.text,
    sessions.source_format,
    sessions.tools::varchar as tools
from landed.sessions
left join requests on sessions.session_id = requests.session_id
left join landed.events on requests.session_id = events.session_id and requests.seq = events.seq

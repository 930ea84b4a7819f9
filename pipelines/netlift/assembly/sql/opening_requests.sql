-- Each session's opening request: what it was asked before the model acted. Anything later is an outcome.
with main_thread as (
    select
        session_id,
        seq,
        turn,
        kind,
        author,
        text,
        text_length,
        -- A greeting that opens a chat answers nothing, so the model has not acted yet.
        kind = 'call' or (
            author = 'agent' and seq > min(seq) filter (author != 'agent') over (partition by session_id)
        ) as is_action
    from landed.events
    where thread = 'main' and kind != 'mark'
),

first_actions as (
    select
        session_id,
        min(seq) as seq
    from main_thread
    where is_action
    group by session_id
),

-- A person's first words, or else the last command, plan or prompt from a harness or a parent agent.
-- A notice has no length. Deleted text keeps its length.
requests as (
    select distinct on (main_thread.session_id)
        main_thread.session_id,
        main_thread.seq,
        main_thread.text
    from main_thread
    left join first_actions on main_thread.session_id = first_actions.session_id
    where
        (main_thread.author = 'human' or main_thread.text_length > 0)
        and main_thread.turn = 1 and (main_thread.seq < first_actions.seq) is not false
    order by
        main_thread.session_id asc, main_thread.author = 'human' desc,
        if(main_thread.author = 'human', main_thread.seq, -main_thread.seq) asc
)

select
    sessions.session_id,
    requests.seq as request_seq,
    requests.text,
    sessions.source_format,
    sessions.tools::varchar as tools
from landed.sessions
left join requests on sessions.session_id = requests.session_id

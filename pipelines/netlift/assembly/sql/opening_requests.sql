with requests as (
    select
        session_id,
        arg_min(text, seq) as text
    from landed.events
    where author = 'human' and thread = 'main' and turn = 1
    group by session_id
)

select
    sessions.session_id,
    requests.text,
    sessions.source_format,
    sessions.tools::varchar as tools
from landed.sessions
left join requests on sessions.session_id = requests.session_id

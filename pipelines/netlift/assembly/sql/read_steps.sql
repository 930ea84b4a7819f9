select
    session_id,
    seq as position,
    if(kind = 'call', coalesce(tool, 'call'), if(author = 'human', 'user', author)) as speaker,
    kind = 'call' as is_call,
    thread != 'main' as is_delegated,
    if(kind = 'call', coalesce(command, arguments, path), text) as words,
    output
from landed.events
where kind = 'call' or (kind = 'message' and (text is not null or author = 'human'))
order by session_id, seq

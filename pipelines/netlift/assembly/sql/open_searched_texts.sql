-- The texts that a signal's pattern can be looked for in. One with a `residue` has been deleted.
create or replace temp view searched_texts as
select
    session_id,
    seq,
    if(author = 'human', 'user', 'agent') as place,
    text,
    residue
from landed.events
where kind = 'message' and author in ('human', 'agent') and (text is not null or residue is not null)
union all
select
    session_id,
    seq,
    'command' as place,
    command as text,
    residue
from landed.events
where kind = 'call' and command is not null and is_poll is not true
union all
select
    session_id,
    seq,
    'output' as place,
    output as text,
    residue
from landed.events
where kind = 'call';

-- Every stored copy of a batch's events, corrected for what only another file shows.
-- Copies of one record get one `identity`. This reads only the narrow columns.
create or replace temp view stored_copies as
with withdrawals as (
    select
        session_id,
        unnest(withdrawn) as key
    from batch_fragments
)

select
    events.session_id,
    events.fragment_id,
    events.part,
    events.ts,
    events.ordinal,
    events.key,
    events.replay_key,
    events.span,
    events.outer_span,
    events.rank,
    events.position,
    events.turn,
    events.fullness,
    events.kind,
    events.thread,
    events.author,
    coalesce(events.input_tokens, events.output_tokens) is not null as has_tokens,
    batch_fragments.updated_at
from events
inner join batch_fragments
    on events.fragment_id = batch_fragments.fragment_id and events.part = batch_fragments.events_part
anti join copied_keys on events.key = copied_keys.key and events.session_id = copied_keys.session_id
anti join withdrawals on events.key = withdrawals.key and events.session_id = withdrawals.session_id;

create or replace temp table split_sessions as
select session_id from batch_fragments
group by session_id
having count(*) > 1;

create or replace temp table linked_copies as
select * from stored_copies  -- noqa: AM04
where
    (replay_key is not null or span is not null or outer_span is not null)
    and session_id in (from split_sessions);

-- A sub-agent's file may replay its parent. The main thread's copy is the original, or else the earliest.
create or replace temp table replayed_threads as
select
    session_id,
    replay_key,
    thread
from linked_copies
where replay_key is not null
group by session_id, replay_key, thread
qualify row_number() over (
    partition by session_id, replay_key order by thread != 'main', min(rank), thread
) > 1;

-- The span of a tool or a model that lies around another file's spans.
create or replace temp table enclosures as
with inner_spans as (
    select
        session_id,
        unnest(inner_spans) as inner_span
    from batch_fragments
)

select
    nested.session_id,
    nested.outer_span,
    around.span,
    bool_or(around.kind = 'call') as is_tool,
    bool_or(nested.has_tokens) as has_tokens
from linked_copies as nested
left join inner_spans
    on nested.session_id = inner_spans.session_id and nested.outer_span = inner_spans.inner_span['span']
inner join linked_copies as around
    on
        nested.session_id = around.session_id
        and coalesce(inner_spans.inner_span['within'], nested.outer_span) = around.span
group by nested.session_id, nested.outer_span, around.span
qualify row_number() over (partition by nested.session_id, nested.outer_span order by around.span) = 1;

-- Each file numbers equal prompts, and equal calls, from 1. Those of different spans are numbered on.
create or replace temp table recounted as
with occurrences as (
    select
        session_id,
        span,
        regexp_replace(key, ':\d+$', '') as stem,
        max(try_cast(regexp_extract(key, '\d+$') as bigint)) as own_number,
        row_number() over (partition by session_id, stem order by min(rank), own_number, span) as place
    from linked_copies
    where span is not null and author is distinct from 'agent'
    group by session_id, span, stem
)

select
    session_id,
    span,
    stem || ':' || (place + max(own_number - place) over (partition by session_id, stem order by place))
        as identity
from occurrences;

create or replace temp view copies as
select
    stored.session_id,
    stored.fragment_id,
    stored.part,
    stored.ts,
    stored.ordinal,
    stored.key,
    stored.rank,
    stored.position,
    stored.turn,
    stored.fullness,
    stored.kind,
    stored.updated_at,
    coalesce(recounted.identity, stored.key) as identity,
    -- What a model does inside a tool is a sub-agent's work.
    coalesce(tools.span, stored.thread) as thread,
    if(tools.span is not null and stored.author = 'human', 'parent', stored.author) as author
from stored_copies as stored
left join recounted on stored.session_id = recounted.session_id and stored.span = recounted.span
left join enclosures as tools
    on stored.session_id = tools.session_id and stored.outer_span = tools.outer_span and tools.is_tool
anti join replayed_threads
    on
        stored.session_id = replayed_threads.session_id and stored.replay_key = replayed_threads.replay_key
        and stored.thread = replayed_threads.thread
-- A model's span around another repeats its tokens.
anti join enclosures as models
    on
        stored.session_id = models.session_id and stored.span = models.span
        and models.has_tokens and not models.is_tool;

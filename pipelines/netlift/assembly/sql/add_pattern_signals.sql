-- `is_match` is NULL where the text was deleted before the pattern was defined.
create or replace temp table searches as
select
    searched_texts.session_id,
    searched_texts.seq,
    patterns.signal_type,
    patterns.polarity,
    if(
        searched_texts.residue is null,
        pattern_matches.seq is not null,
        json_extract(searched_texts.residue, '$.patterns.' || patterns.pattern_key)::boolean
    ) as is_match,
    case
        when pattern_matches.found is not null
            then substr(
                searched_texts.text, greatest(1, strpos(searched_texts.text, pattern_matches.found) - 80), 300
            )
    end as evidence
from searched_texts
inner join patterns on searched_texts.place = patterns.place
left join pattern_matches
    on
        searched_texts.session_id = pattern_matches.session_id and searched_texts.seq = pattern_matches.seq
        and patterns.signal_type = pattern_matches.signal_type;

insert into landed.own_signals by name
select
    session_id,
    seq,
    signal_type,
    polarity,
    'pattern' as detector,
    1.0 as confidence,
    evidence
from searches
where is_match;

insert into landed.own_metrics by name
with by_session as (
    select
        session_id,
        signal_type,
        bool_or(is_match) as has_match,
        count(is_match) = count(*) as is_whole
    from searches
    group by session_id, signal_type
)

select
    sessions.session_id,
    patterns.signal_type as metric,
    case
        -- Counting a match in a partly searched session, and never a miss, would raise the rate.
        when by_session.is_whole then by_session.has_match::integer
        when by_session.is_whole is null and patterns.place in ('command', 'output') and sessions.shows_calls
            then 0
    end as value
from landed.sessions
cross join patterns
left join by_session
    on sessions.session_id = by_session.session_id and patterns.signal_type = by_session.signal_type;

drop table searches;

-- A pattern that is missing from an event's features came after its text was deleted.
update text_features
set features = json_merge_patch(coalesce(text_features.features, '{}'), searched.patch)::varchar
from (
    with results as (
        select
            event_id(events.session_id, events) as id,  -- noqa: RF02
            patterns.pattern_key,
            bool_or(pattern_matches.seq is not null) as is_match
        from searched_texts
        inner join patterns on searched_texts.place = patterns.place
        inner join landed.events
            on searched_texts.session_id = events.session_id and searched_texts.seq = events.seq
        left join pattern_matches
            on
                searched_texts.session_id = pattern_matches.session_id
                and searched_texts.seq = pattern_matches.seq
                and patterns.signal_type = pattern_matches.signal_type
        where searched_texts.residue is null
        group by all
    )

    select
        id,
        json_object('patterns', map_from_entries(list((pattern_key, is_match) order by pattern_key))) as patch
    from results
    group by id
) as searched
where text_features.id = searched.id;

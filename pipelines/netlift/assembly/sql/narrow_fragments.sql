-- Narrows `fragments` to the chosen sessions. Any session that shares a record with one of them stays too,
-- since both are needed to decide which one owns the record.
create or replace temp table narrowed as
with keys as (
    select
        fragment_id,
        key
    from all_events
    where global_key
),

chosen_fragments as (
    select fragment_id from fragments
    where session_id in (from chosen)
),

chosen_keys as (
    select key from all_events
    where global_key and fragment_id in (from chosen_fragments)
),

sharing_fragments as (
    select fragment_id from keys
    where key in (from chosen_keys)
),

related as (
    select session_id from chosen
    union
    select session_id from fragments
    where fragment_id in (from sharing_fragments)
)

select
    {% for column in fragment_columns %}
        {{ column }},
    {% endfor %}
    session_id
from fragments
where session_id in (from related);

create or replace temp view fragments as from narrowed;

-- Who owns a record that two sessions hold is settled between them, so the other is assembled too.
create or replace temp table narrowed as
with keys as (
    select fragment_id, key from all_events where global_key
),

chosen_keys as (
    select key from all_events
    where global_key and fragment_id in (select fragment_id from fragments semi join chosen using (session_id))
),

related as (
    select session_id from chosen
    union
    select session_id from fragments
    where fragment_id in (select fragment_id from keys semi join chosen_keys using (key))
)

select * from fragments semi join related using (session_id);

create or replace temp view fragments as from narrowed;

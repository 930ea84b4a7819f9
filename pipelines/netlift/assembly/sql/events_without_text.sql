-- The events of `one_part`, with their text deleted or hashed, and its derived features in `residue`.
with owned as (
    select
        one_part.*,
        coalesce(owners.owner, one_part.session_id) as owner
    from one_part
    left join owners on one_part.session_id = owners.session_id
),

identified as (
    select
        *,
        event_id(owner, owned) as used_id,
        event_id('fragment ' || fragment_id, owned) as unused_id
    from owned
)

select
    {% for column in kept_columns %}
        identified.{{ column }},
    {% endfor %}
    null::varchar as text,
    null::varchar as output,
    placeholder(identified.command) as command,
    placeholder(identified.arguments) as arguments,
    placeholder(identified.path) as path,
    coalesce(used.features, unused.features) as residue
from identified
left join text_features as used on identified.used_id = used.id
left join text_features as unused on identified.unused_id = unused.id
order by identified.fragment_id, identified.ordinal

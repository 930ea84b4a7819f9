create or replace temp table selection as
select
    $sources::varchar[] as sources,
    $sessions::varchar[] as sessions,
    $dates::date[][] as dates,
    $fragments::bigint[] as fragment_ids,
    $require_consent::boolean as require_consent

-- A hash of all that an event's derived features depend on. `owner` is its session, or its fragment if
-- no session uses it.
create or replace temp macro event_id(owner, e) as hash(
    owner, e.key, e.kind, e.author, e.text, e.tool, e.is_poll, e.command, e.arguments, e.malformed_arguments,
    e.path, e.output, e.exit_code, e.status
);

create or replace temp macro salted_hash(text) as left(sha256(getvariable('salt') || text), 16);
create or replace temp macro placeholder(text) as '[TEXT]#' || salted_hash(text);

-- A key of `landed.commands` is action|target. Each part is hashed by itself, so equal parts stay equal.
-- The markers `|=` and `|~`, which dbt reads, are kept.
create or replace temp macro hash_keys(keys) as if(keys = '', '', array_to_string(
    list_transform(
        string_split(keys, chr(10)), lambda k:
        salted_hash(split_part(k, '|', 1)) || '|'
        || if(contains(k, '|='), '=', '') || if(contains(k, '|~'), '|~', '')
        || salted_hash(substr(k, length(split_part(k, '|', 1)) + 1))
    ),
    chr(10)
));

create or replace temp table chosen as
select distinct session_id from fragments
where events_part in (select unnest(getvariable('text_parts')));

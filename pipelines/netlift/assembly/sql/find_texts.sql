-- What a residue depends on. `owner` is the session, or for a copy that no session uses, its fragment.
create or replace temp macro identity(owner, e) as hash(
    owner, e.key, e.kind, e.author, e.text, e.tool, e.is_poll, e.command, e.arguments, e.malformed_arguments,
    e.path, e.output, e.exit_code, e.status
);

create or replace temp macro veil(text) as left(sha256(getvariable('salt') || text), 16);
create or replace temp macro token(text) as '[TEXT]#' || veil(text);

-- A key of `landed.commands` is action|target. Equal parts stay equal, and the two signs that dbt reads stay.
create or replace temp macro veil_keys(keys) as if(keys = '', '', array_to_string(
    list_transform(string_split(keys, chr(10)), lambda k:
        veil(split_part(k, '|', 1)) || '|' || if(contains(k, '|='), '=', '') || if(contains(k, '|~'), '|~', '')
        || veil(substr(k, length(split_part(k, '|', 1)) + 1))
    ),
    chr(10)
));

create or replace temp table chosen as
select distinct session_id from fragments where events_part in (select unnest(getvariable('text_parts')));

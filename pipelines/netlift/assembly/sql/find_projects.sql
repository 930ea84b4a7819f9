-- The project of each session that declares none. Landing names it from the session's own log. Here a folder
-- joins the repository that other sessions show it to be in, and repositories of one name are told apart.
create or replace temp view projects as
with places as (
    select
        session_id,
        project,
        name_key,
        remote_key,
        folder_key,
        parent_keys,
        parent_keys is null as has_remote,
        coalesce(least(started_at, first_event_at), 'infinity') as began_at
    from stored_fragments
    where name_key is not null
    -- A sub-agent or a later part may have run elsewhere.
    qualify row_number() over (
        partition by session_id order by has_remote desc, began_at asc, fragment_id asc
    ) = 1
),

parents as (
    select
        session_id,
        unnest(parent_keys) as parent_key,
        generate_subscripts(parent_keys, 1) as preference
    from places
),

offered as (
    select
        *,
        unnest([folder_key, name_key]) as root_key
    from places
    where folder_key is not null or has_remote
),

nested as (
    select session_id from parents
    where parent_key in (select offered.root_key from offered)
),

-- The folders and names of repositories' roots. A folder such as /app, which held several, says nothing.
roots as (
    select
        offered.root_key,
        arg_min(offered.name_key, (not offered.has_remote, offered.began_at, offered.name_key)) as name_key,
        min(offered.remote_key) filter (offered.root_key = offered.folder_key) as remote_key,
        bool_or(offered.has_remote) as has_remote
    from offered
    anti join nested on offered.session_id = nested.session_id
    group by offered.root_key
    having count(distinct offered.name_key) filter (offered.has_remote) <= 1
),

enclosed as (
    select
        parents.session_id,
        arg_min(parents.parent_key, parents.preference) as root_key
    from parents
    inner join roots on parents.parent_key = roots.root_key
    group by parents.session_id
),

-- A repository that moved to another owner has both remotes in one folder.
moved as (
    select
        places.remote_key,
        min(roots.remote_key) as shared_key
    from places
    inner join roots on places.folder_key = roots.root_key
    group by places.remote_key
),

placed as (
    select
        places.session_id,
        places.began_at,
        coalesce(own.name_key, above.name_key, places.name_key) as name_key,
        coalesce(places.remote_key, own.remote_key, above.remote_key) as remote_key
    from places
    left join roots as own on places.folder_key = own.root_key and own.has_remote
    left join enclosed on places.session_id = enclosed.session_id and own.root_key is null
    left join roots as above on enclosed.root_key = above.root_key
),

identified as (
    select
        placed.session_id,
        placed.began_at,
        placed.name_key,
        coalesce(moved.shared_key, placed.remote_key) as remote_key
    from placed
    left join moved on placed.remote_key = moved.remote_key
),

-- Of several repositories with one name, the first keeps it as it is.
first_remotes as (
    select
        name_key,
        arg_min(remote_key, (began_at, remote_key)) as remote_key
    from identified
    group by name_key
),

-- A name that holds one person's account is hidden in everyone's sessions.
spellings as (
    select
        name_key,
        arg_min(project, (not contains(project, '['), project)) as project
    from places
    group by name_key
)

select
    identified.session_id,
    spellings.project || if(
        identified.remote_key != first_remotes.remote_key, '#' || left(identified.remote_key, 6), ''
    ) as project
from identified
inner join spellings on identified.name_key = spellings.name_key
inner join first_remotes on identified.name_key = first_remotes.name_key;

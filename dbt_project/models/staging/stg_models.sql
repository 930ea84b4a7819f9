{{ config(materialized='work_table') }}

with assignments as (
    select * from {{ ref('stg_assignments') }}
    where component = 'model'
),

aliases as (
    select * from {{ ref('model_aliases') }}
),

registry as (
    select * from {{ ref('models') }}
),

spellings as (
    select model as spelling from {{ source('landed', 'events') }}
    union distinct
    select model as spelling from {{ source('landed', 'sessions') }}
    union distinct
    select arm as spelling from assignments
    union distinct
    select unnest(map_keys(split)) as spelling from assignments
),

bare as (
    select
        spelling,
        -- A single letter is an arm's label, and keeps its case.
        if(length(spelling) = 1, spelling, {{ without_provider('spelling') }}) as name
    from spellings
    where spelling is not null
),

tidied as (
    select
        spelling,
        {{ with_usual_separators('name') }} as name
    from bare
),

named as (
    select
        tidied.spelling,
        coalesce(as_spelled.model, as_tidied.model, tidied.name) as model,
        regexp_replace(
            lower(coalesce(as_spelled.model, as_tidied.model, tidied.name)),
            '-(?:\d{8}|\d{4}-\d\d-\d\d|\d{4}|latest)$',
            ''
        ) as undated
    from tidied
    left join aliases as as_spelled on lower(trim(tidied.spelling)) = as_spelled.alias
    left join aliases as as_tidied on tidied.name = as_tidied.alias
),

-- The longest listed name that a model's begins with says whether its weights are open.
kin as (
    select
        named.spelling,
        arg_max(registry.open_weight, length(registry.model)) as open_weight
    from named
    inner join registry
        on
            starts_with(lower(named.model), registry.model)
            and not regexp_matches(substr(lower(named.model), length(registry.model) + 1), '^[a-z]')
    group by named.spelling
)

select
    named.spelling,
    named.model,
    named.undated,
    coalesce(
        listed.family,
        nullif(
            trim(
                regexp_replace(named.undated, '(?:(?:[\s_.:-]+v?)?\d[\da-z.]*|-preview|-instruct)+', '', 'g'),
                '-'
            ),
            ''
        ),
        named.undated
    ) as family,
    coalesce(
        listed.version, nullif(replace(regexp_extract(named.undated, '\d+(?:[.-]\d{1,2}\b)?'), '-', '.'), '')
    ) as version,
    kin.open_weight,
    listed.input_price,
    listed.output_price,
    listed.cache_read_price,
    listed.cache_write_price,
    listed.cache_write_1h_price
from named
left join kin on named.spelling = kin.spelling
left join registry as listed on listed.model in (lower(named.model), named.undated)
qualify row_number() over (partition by named.spelling order by length(listed.model) desc) = 1

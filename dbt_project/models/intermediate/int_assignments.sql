{{ config(materialized='work_table') }}

with assignments as (
    select * from {{ ref('stg_assignments') }}
),

models as (
    select * from {{ ref('stg_models') }}
),

entries as (
    select
        session_id,
        component,
        unnest(map_keys(split)) as arm,
        unnest(map_values(split)) as weight
    from assignments
),

-- Sorted numbers add up to the same sum in whatever order they came.
weights as (
    select
        entries.session_id,
        entries.component,
        coalesce(models.model, entries.arm) as arm,
        list_sum(list_sort(list(entries.weight))) as weight
    from entries
    left join models on entries.component = 'model' and entries.arm = models.spelling
    where entries.weight > 0 and isfinite(entries.weight)
    group by all
),

totals as (
    select
        session_id,
        component,
        list_sum(list_sort(list(weight))) as total
    from weights
    group by all
),

-- Significant digits, not decimal places: a tiny share must stay above zero.
shares as (
    select
        weights.*,
        printf('%.12g', weights.weight / totals.total)::double as share
    from weights
    inner join totals on weights.session_id = totals.session_id and weights.component = totals.component
),

splits as (
    select
        session_id,
        component,
        map_from_entries(list_sort(list(struct_pack(arm, share)))) as split
    from shares
    where share > 0 and share <= 1
    group by all
)

select
    assignments.session_id,
    assignments.component,
    assignments.experiment,
    coalesce(models.model, assignments.arm) as arm,
    assignments.unit,
    to_json(splits.split) as split,
    -- Landing rejects a smaller chance, whose inverse can overflow, but an older lake may hold one.
    list_first(list_filter(
        [assignments.propensity, map_extract_value(splits.split, coalesce(models.model, assignments.arm))],
        lambda chance: chance between 1e-15 and 1  -- noqa: RF02
    )) as propensity
from assignments
left join models on assignments.component = 'model' and assignments.arm = models.spelling
left join splits on assignments.session_id = splits.session_id and assignments.component = splits.component

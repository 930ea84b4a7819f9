{{ config(materialized='work_table') }}

-- What each session's calls show of its work: whether it was checked after the last edit, and handed over.
with calls as (
    select * from {{ ref('int_calls') }}
),

latest as (
    select
        session_id,
        bool_or(is_edit) as has_edits,
        bool_or(list_contains(deliveries, 'commit')) as has_committed,
        coalesce(max(seq) filter (where len(deliveries) > 0 or is_plan), 0) as last_handover,
        coalesce(max(turn) filter (where len(deliveries) > 0 or is_plan), 0) as last_handover_turn,
        coalesce(max(seq) filter (where check_result is not null), 0) as last_check,
        coalesce(max(seq) filter (where check_result = 'passed'), 0) as last_pass,
        coalesce(max(seq) filter (where check_result = 'passed' and list_contains(checks, 'test')), 0)
            as last_test_pass,
        -- In `lint && test`, tests that fail show that the lint passed.
        coalesce(
            max(seq) filter (where check_result is not null and error_class = 'test' and len(checks) > 1), 0
        ) as last_partial_pass,
        coalesce(max(seq) filter (where is_edit), 0) as last_edit,
        coalesce(max(seq) filter (where is_good and role in ('change', 'run', 'build', 'test')), 0)
            as last_action
    from calls
    group by session_id
)

select
    * exclude (last_check, last_partial_pass),
    last_pass = last_check and last_pass >= greatest(last_edit, 1) as is_verified,
    -- A failed check takes nothing from one that passed. Otherwise it would pay to leave it unrun.
    last_test_pass >= greatest(last_edit, 1) as passed_tests,
    greatest(last_pass, last_partial_pass) >= greatest(last_edit, 1) as passed_check
from latest

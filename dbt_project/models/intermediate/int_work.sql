{{ config(materialized='table') }}

-- What each session's calls show of its work: whether it was checked after the last edit, and handed over.
with calls as (
    select
        * exclude (evidence),
        max(seq) filter (where is_edit) over (partition by session_id) as last_edit
    from {{ ref('int_calls') }}
),

placed as (
    select
        *,
        seq >= coalesce(last_edit, 0) and check_result is not null as checks_final_work
    from calls
)

select
    session_id,
    bool_or(is_edit) as has_edits,
    coalesce(arg_max(check_result, seq) filter (where checks_final_work) = 'passed', false) as is_verified,
    -- A failed check takes nothing from one that passed. Otherwise it would pay to leave it unrun.
    bool_or(checks_final_work and check_result = 'passed' and list_contains(checks, 'test')) as passed_tests,
    -- In `lint && test`, tests that fail show that the lint passed.
    bool_or(
        checks_final_work and (check_result = 'passed' or (error_class = 'test' and len(checks) > 1))
    ) is true as passed_check,
    bool_or(list_contains(deliveries, 'commit')) as has_committed,
    coalesce(max(seq) filter (where len(deliveries) > 0 or is_plan), 0) as last_handover,
    coalesce(max(turn) filter (where len(deliveries) > 0 or is_plan), 0) as last_handover_turn,
    coalesce(max(seq) filter (where check_result = 'passed'), 0) as last_pass,
    coalesce(max(seq) filter (where check_result = 'passed' and list_contains(checks, 'test')), 0)
        as last_test_pass,
    coalesce(max(seq) filter (where is_edit), 0) as last_edit,
    coalesce(max(seq) filter (where is_good and role in ('change', 'run', 'build', 'test')), 0) as last_action
from placed
group by session_id

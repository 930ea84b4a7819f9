description: Assignments belong to sessions. Observational logs have none.
query: |
  select
    coalesce(assignments.session_id in (select session_id from sessions), false) as has_session,
    arm is not null as has_arm,
    propensity > 0 and propensity <= 1 as propensity_in_range,
    count(*) as row_count,
    min(session_id, 5) as session_id
  from assignments
  group by all
expectations:
  - description: every assignment belongs to a session
    type: expect_column_values_to_be_in_set
    kwargs: {column: has_session, value_set: [true]}
  - description: every assignment has an arm
    type: expect_column_values_to_be_in_set
    kwargs: {column: has_arm, value_set: [true]}
  - description: a propensity is above 0 and at most 1
    type: expect_column_values_to_be_in_set
    kwargs: {column: propensity_in_range, value_set: [true]}

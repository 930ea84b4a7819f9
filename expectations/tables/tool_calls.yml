description: Calls belong to sessions and have an outcome. A log may have no calls.
query: |
  select
    coalesce(tool_calls.session_id in (select session_id from sessions), false) as has_session,
    outcome,
    turn < 1 as before_first_turn,
    count(*) as row_count,
    min(session_id, 5) as session_id
  from tool_calls
  group by all
expectations:
  - description: every call belongs to a session
    type: expect_column_values_to_be_in_set
    kwargs: {column: has_session, value_set: [true]}
  - description: every call has an outcome
    type: expect_column_values_to_not_be_null
    kwargs: {column: outcome}
  - description: the outcome is a known one
    type: expect_column_values_to_be_in_set
    kwargs:
      column: outcome
      value_set: [ok, benign, failed, environment, timeout, declined, cancelled, unknown]
  - description: turns count from 1
    type: expect_column_values_to_be_in_set
    kwargs: {column: before_first_turn, value_set: [false]}

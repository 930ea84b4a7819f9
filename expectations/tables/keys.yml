description: Keys that occur twice, and sessions left without metrics. Either would bias an estimate.
query: |
  select fault, count(*) as row_count, min(session_id, 5) as session_id
  from (
    select 'tool_calls' as fault, session_id from tool_calls group by session_id, position having count(*) > 1
    union all
    select 'signals', session_id from signals group by session_id, position, signal_type having count(*) > 1
    union all
    select 'session_metrics', session_id from session_metrics group by session_id, metric having count(*) > 1
    union all
    select 'assignments', session_id from assignments group by session_id, component having count(*) > 1
    union all
    select 'unmeasured', session_id from sessions anti join session_metrics using (session_id)
  )
  group by fault
expectations:
  - description: no call appears twice
    type: expect_column_values_to_not_be_in_set
    kwargs: {column: fault, value_set: [tool_calls]}
  - description: no signal appears twice
    type: expect_column_values_to_not_be_in_set
    kwargs: {column: fault, value_set: [signals]}
  - description: no session has a metric twice
    type: expect_column_values_to_not_be_in_set
    kwargs: {column: fault, value_set: [session_metrics]}
  - description: no session has two arms of one component
    type: expect_column_values_to_not_be_in_set
    kwargs: {column: fault, value_set: [assignments]}
  - description: every session has its metrics
    type: expect_column_values_to_not_be_in_set
    kwargs: {column: fault, value_set: [unmeasured]}

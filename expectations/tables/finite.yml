description: >
  Rows with NaN or infinity in any column, by table. pandas would take NaN for NULL.
query: |
  select fault, count(*) as row_count, min(session_id, 5) as session_id
  from (
    select 'sessions' as fault, session_id from sessions
    where list_bool_or([unpack(
      typeof(columns(*)) in ('DOUBLE', 'FLOAT') and isfinite(try_cast(columns(*) as double)) = false
    )])
    union all
    select 'signals' as fault, session_id from signals
    where list_bool_or([unpack(
      typeof(columns(*)) in ('DOUBLE', 'FLOAT') and isfinite(try_cast(columns(*) as double)) = false
    )])
    union all
    select 'session_metrics' as fault, session_id from session_metrics
    where list_bool_or([unpack(
      typeof(columns(*)) in ('DOUBLE', 'FLOAT') and isfinite(try_cast(columns(*) as double)) = false
    )])
    union all
    select 'assignments' as fault, session_id from assignments
    where list_bool_or([unpack(
      typeof(columns(*)) in ('DOUBLE', 'FLOAT') and isfinite(try_cast(columns(*) as double)) = false
    )])
  )
  group by fault
expectations:
  - description: sessions holds no NaN or infinity
    type: expect_column_values_to_not_be_in_set
    kwargs: {column: fault, value_set: [sessions]}
  - description: signals holds no NaN or infinity
    type: expect_column_values_to_not_be_in_set
    kwargs: {column: fault, value_set: [signals]}
  - description: session_metrics holds no NaN or infinity
    type: expect_column_values_to_not_be_in_set
    kwargs: {column: fault, value_set: [session_metrics]}
  - description: assignments holds no NaN or infinity
    type: expect_column_values_to_not_be_in_set
    kwargs: {column: fault, value_set: [assignments]}

description: Signals belong to sessions, and say what they are. A log may yield none.
query: |
  select
    coalesce(signals.session_id in (select session_id from sessions), false) as has_session,
    signal_type,
    polarity,
    confidence between 0 and 1 as confidence_in_range,
    count(*) as row_count,
    min(session_id, 5) as session_id
  from signals
  group by all
expectations:
  - description: every signal belongs to a session
    type: expect_column_values_to_be_in_set
    kwargs: {column: has_session, value_set: [true]}
  - description: every signal has a type
    type: expect_column_values_to_not_be_null
    kwargs: {column: signal_type}
  - description: every signal has a polarity
    type: expect_column_values_to_not_be_null
    kwargs: {column: polarity}
  - description: polarity is -1, 0 or 1
    type: expect_column_values_to_be_in_set
    kwargs: {column: polarity, value_set: [-1, 0, 1]}
  - description: confidence lies between 0 and 1
    type: expect_column_values_to_be_in_set
    kwargs: {column: confidence_in_range, value_set: [true]}

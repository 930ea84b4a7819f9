description: Every metric is in the dictionary and in its range. A value may be NULL, for not measured.
query: |
  select
    coalesce(session_metrics.session_id in (select session_id from sessions), false) as has_session,
    metrics.metric is not null as in_dictionary,
    case when is_rate then value between 0 and 1 end as rate_in_range,
    case when is_count then value < 0 end as is_negative_count,
    count(*) as row_count,
    min(session_id, 5) as session_id,
    session_metrics.metric
  from session_metrics
  left join metrics on session_metrics.metric = metrics.metric
  group by all
expectations:
  - description: metrics were derived
    type: expect_table_row_count_to_be_between
    kwargs: {min_value: 1}
  - description: every value belongs to a session
    type: expect_column_values_to_be_in_set
    kwargs: {column: has_session, value_set: [true]}
  - description: every metric is in the dictionary
    type: expect_column_values_to_be_in_set
    kwargs: {column: in_dictionary, value_set: [true]}
  - description: rates lie between 0 and 1
    type: expect_column_values_to_be_in_set
    kwargs: {column: rate_in_range, value_set: [true]}
  - description: counts are not negative
    type: expect_column_values_to_be_in_set
    kwargs: {column: is_negative_count, value_set: [false]}

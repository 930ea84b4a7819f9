description: Sessions exist and are whole. A log may lack users, times and models.
query: |
  select * exclude (id), count(*) as row_count, min(id, 5) as session_id
  from (
    select
      session_id as id,
      count(*) over (partition by session_id) as copies,
      session_id is not null as has_id,
      source_format,
      complexity,
      stratum is not null as has_stratum,
      least(human_turns, tool_calls, shell_calls) < 0 as has_negative_count
    from sessions
  )
  group by all
expectations:
  - description: there is at least one session
    type: expect_table_row_count_to_be_between
    kwargs: {min_value: 1}
  - description: every session has an id
    type: expect_column_values_to_be_in_set
    kwargs: {column: has_id, value_set: [true]}
  - description: no session appears twice
    type: expect_column_values_to_be_between
    kwargs: {column: copies, max_value: 1}
  - description: every session has a source format
    type: expect_column_values_to_not_be_null
    kwargs: {column: source_format}
  - description: every session has a stratum
    type: expect_column_values_to_be_in_set
    kwargs: {column: has_stratum, value_set: [true]}
  - description: complexity is a known class
    type: expect_column_values_to_be_in_set
    kwargs: {column: complexity, value_set: [low, medium, high]}
  - description: counts of turns and calls are not negative
    type: expect_column_values_to_be_in_set
    kwargs: {column: has_negative_count, value_set: [false]}

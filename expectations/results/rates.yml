description: Rates stay in their range.
query: |
  select rate, adjusted_rate from leaderboard where metric in (select metric from metrics where is_rate)
expectations:
  - description: a raw rate lies between 0 and 1
    type: expect_column_values_to_be_between
    kwargs: {column: rate, min_value: 0, max_value: 1}
  - description: an adjusted rate lies between 0 and 1
    type: expect_column_values_to_be_between
    kwargs: {column: adjusted_rate, min_value: 0, max_value: 1}

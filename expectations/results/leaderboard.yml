description: Every row says what it compares and why it has an estimate or none. The table may be empty.
query: |
  select
    *,
    count(*) over (partition by as_of, window_days, population, component, scope, level, metric) as copies,
    case when status <> 'ok' then coalesce(net_improvement, se, ci_low, ci_high, p_value, rank) end as stray_estimate,
    -- overall counts sessions with any of its metrics, but has a rate only for a level that has them all.
    case when rate is null then n = 0 or metric = 'overall' else n > 0 end as rate_follows_n
  from leaderboard
expectations:
  - description: no row appears twice
    type: expect_column_values_to_be_between
    kwargs: {column: copies, max_value: 1}
  - description: every row has a date
    type: expect_column_values_to_not_be_null
    kwargs: {column: as_of}
  - description: every row has a level
    type: expect_column_values_to_not_be_null
    kwargs: {column: level}
  - description: every row has a metric
    type: expect_column_values_to_not_be_null
    kwargs: {column: metric}
  - description: every row has a status
    type: expect_column_values_to_not_be_null
    kwargs: {column: status}
  - description: every row has a count
    type: expect_column_values_to_not_be_null
    kwargs: {column: n}
  - description: the status is a known one
    type: expect_column_values_to_be_in_set
    kwargs: {column: status, value_set: [ok, insufficient_data, no_overlap, no_variance, single_level]}
  - description: the population is live or benchmark
    type: expect_column_values_to_be_in_set
    kwargs: {column: population, value_set: [live, benchmark]}
  - description: the design is a known one
    type: expect_column_values_to_be_in_set
    kwargs: {column: design, value_set: [randomized, paired, observational, before_after]}
  - description: only status ok has an estimate
    type: expect_column_values_to_be_null
    kwargs: {column: stray_estimate}
  - description: a raw rate is given exactly when sessions were measured
    type: expect_column_values_to_be_in_set
    kwargs: {column: rate_follows_n, value_set: [true]}
  - description: units are no more than sessions
    type: expect_column_pair_values_a_to_be_greater_than_b
    kwargs: {column_A: n, column_B: n_units, or_equal: true, ignore_row_if: either_value_is_missing}

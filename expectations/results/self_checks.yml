description: A failed self-check fails no run, but its leaderboard names no leader. The table may be empty.
query: |
  select
    self_checks.*,
    self_checks.status = 'failed' or (self_checks.effect is null) = (self_checks.status = 'not_tested') as effect_follows_status,
    self_checks.status = 'failed' and leaderboard.level is not null as overruled
  from self_checks
  left join leaderboard
    on (self_checks.population, self_checks.component, self_checks.scope)
      = (leaderboard.population, leaderboard.component, leaderboard.scope)
    and leaderboard.metric = 'overall' and leaderboard.rank_worst = 1
expectations:
  - description: a self-check's status is a known one
    type: expect_column_values_to_be_in_set
    kwargs: {column: status, value_set: [passed, failed, not_tested]}
  - description: a self-check that passed has an effect, and one that was not made has none
    type: expect_column_values_to_be_in_set
    kwargs: {column: effect_follows_status, value_set: [true]}
  - description: no leader is named against a failed self-check
    type: expect_column_values_to_be_in_set
    kwargs: {column: overruled, value_set: [false]}

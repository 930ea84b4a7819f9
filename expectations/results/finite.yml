description: >
  Rows with NaN or infinity in any column, counted for each table. pandas would take NaN for NULL.
query: |
  select
    (select count(*) from leaderboard) - (
      select count(*) from leaderboard
      where typeof(columns(*)) not in ('DOUBLE', 'FLOAT') or isfinite(try_cast(columns(*) as double)) is not false
    ) as leaderboard,
    (select count(*) from stratum_effects) - (
      select count(*) from stratum_effects
      where typeof(columns(*)) not in ('DOUBLE', 'FLOAT') or isfinite(try_cast(columns(*) as double)) is not false
    ) as stratum_effects,
    (select count(*) from permutation_nulls) - (
      select count(*) from permutation_nulls
      where typeof(columns(*)) not in ('DOUBLE', 'FLOAT') or isfinite(try_cast(columns(*) as double)) is not false
    ) as permutation_nulls,
    (select count(*) from metric_weights) - (
      select count(*) from metric_weights
      where typeof(columns(*)) not in ('DOUBLE', 'FLOAT') or isfinite(try_cast(columns(*) as double)) is not false
    ) as metric_weights,
    (select count(*) from comparisons) - (
      select count(*) from comparisons
      where typeof(columns(*)) not in ('DOUBLE', 'FLOAT') or isfinite(try_cast(columns(*) as double)) is not false
    ) as comparisons,
    (select count(*) from signal_tensor) - (
      select count(*) from signal_tensor
      where typeof(columns(*)) not in ('DOUBLE', 'FLOAT') or isfinite(try_cast(columns(*) as double)) is not false
    ) as signal_tensor,
    (select count(*) from turn_effects) - (
      select count(*) from turn_effects
      where typeof(columns(*)) not in ('DOUBLE', 'FLOAT') or isfinite(try_cast(columns(*) as double)) is not false
    ) as turn_effects,
    (select count(*) from method_comparison) - (
      select count(*) from method_comparison
      where typeof(columns(*)) not in ('DOUBLE', 'FLOAT') or isfinite(try_cast(columns(*) as double)) is not false
    ) as method_comparison,
    (select count(*) from population_agreement) - (
      select count(*) from population_agreement
      where typeof(columns(*)) not in ('DOUBLE', 'FLOAT') or isfinite(try_cast(columns(*) as double)) is not false
    ) as population_agreement,
    (select count(*) from balance) - (
      select count(*) from balance
      where typeof(columns(*)) not in ('DOUBLE', 'FLOAT') or isfinite(try_cast(columns(*) as double)) is not false
    ) as balance,
    (select count(*) from overlap) - (
      select count(*) from overlap
      where typeof(columns(*)) not in ('DOUBLE', 'FLOAT') or isfinite(try_cast(columns(*) as double)) is not false
    ) as overlap,
    (select count(*) from signal_coverage) - (
      select count(*) from signal_coverage
      where typeof(columns(*)) not in ('DOUBLE', 'FLOAT') or isfinite(try_cast(columns(*) as double)) is not false
    ) as signal_coverage,
    (select count(*) from sensitivity) - (
      select count(*) from sensitivity
      where typeof(columns(*)) not in ('DOUBLE', 'FLOAT') or isfinite(try_cast(columns(*) as double)) is not false
    ) as sensitivity,
    (select count(*) from adherence) - (
      select count(*) from adherence
      where typeof(columns(*)) not in ('DOUBLE', 'FLOAT') or isfinite(try_cast(columns(*) as double)) is not false
    ) as adherence,
    (select count(*) from length_breakdown) - (
      select count(*) from length_breakdown
      where typeof(columns(*)) not in ('DOUBLE', 'FLOAT') or isfinite(try_cast(columns(*) as double)) is not false
    ) as length_breakdown,
    (select count(*) from kind_effects) - (
      select count(*) from kind_effects
      where typeof(columns(*)) not in ('DOUBLE', 'FLOAT') or isfinite(try_cast(columns(*) as double)) is not false
    ) as kind_effects,
    (select count(*) from explanations) - (
      select count(*) from explanations
      where typeof(columns(*)) not in ('DOUBLE', 'FLOAT') or isfinite(try_cast(columns(*) as double)) is not false
    ) as explanations,
    (select count(*) from self_checks) - (
      select count(*) from self_checks
      where typeof(columns(*)) not in ('DOUBLE', 'FLOAT') or isfinite(try_cast(columns(*) as double)) is not false
    ) as self_checks
expectations:
  - description: leaderboard holds no NaN or infinity
    type: expect_column_values_to_be_between
    kwargs: {column: leaderboard, max_value: 0}
  - description: stratum_effects holds no NaN or infinity
    type: expect_column_values_to_be_between
    kwargs: {column: stratum_effects, max_value: 0}
  - description: permutation_nulls holds no NaN or infinity
    type: expect_column_values_to_be_between
    kwargs: {column: permutation_nulls, max_value: 0}
  - description: metric_weights holds no NaN or infinity
    type: expect_column_values_to_be_between
    kwargs: {column: metric_weights, max_value: 0}
  - description: comparisons holds no NaN or infinity
    type: expect_column_values_to_be_between
    kwargs: {column: comparisons, max_value: 0}
  - description: signal_tensor holds no NaN or infinity
    type: expect_column_values_to_be_between
    kwargs: {column: signal_tensor, max_value: 0}
  - description: turn_effects holds no NaN or infinity
    type: expect_column_values_to_be_between
    kwargs: {column: turn_effects, max_value: 0}
  - description: method_comparison holds no NaN or infinity
    type: expect_column_values_to_be_between
    kwargs: {column: method_comparison, max_value: 0}
  - description: population_agreement holds no NaN or infinity
    type: expect_column_values_to_be_between
    kwargs: {column: population_agreement, max_value: 0}
  - description: balance holds no NaN or infinity
    type: expect_column_values_to_be_between
    kwargs: {column: balance, max_value: 0}
  - description: overlap holds no NaN or infinity
    type: expect_column_values_to_be_between
    kwargs: {column: overlap, max_value: 0}
  - description: signal_coverage holds no NaN or infinity
    type: expect_column_values_to_be_between
    kwargs: {column: signal_coverage, max_value: 0}
  - description: sensitivity holds no NaN or infinity
    type: expect_column_values_to_be_between
    kwargs: {column: sensitivity, max_value: 0}
  - description: adherence holds no NaN or infinity
    type: expect_column_values_to_be_between
    kwargs: {column: adherence, max_value: 0}
  - description: length_breakdown holds no NaN or infinity
    type: expect_column_values_to_be_between
    kwargs: {column: length_breakdown, max_value: 0}
  - description: kind_effects holds no NaN or infinity
    type: expect_column_values_to_be_between
    kwargs: {column: kind_effects, max_value: 0}
  - description: self_checks holds no NaN or infinity
    type: expect_column_values_to_be_between
    kwargs: {column: self_checks, max_value: 0}
  - description: explanations holds no NaN or infinity
    type: expect_column_values_to_be_between
    kwargs: {column: explanations, max_value: 0}

models:
  - name: session_metrics
    description: "One row per session and metric, measured or not."
    data_tests:
      - unique:
          name: unique_session_metrics_key
          arguments: {column_name: "concat_ws('|', session_id, metric)"}
    columns:
      - name: session_id
        data_type: varchar
        description: The session.
        constraints: [{type: not_null}]
        data_tests:
          - relationships: {arguments: {to: ref('sessions'), field: session_id}}
      - name: metric
        data_type: varchar
        description: "The metric, described in metrics."
        constraints: [{type: not_null}]
      - {name: value, data_type: double, description: "numerator / denominator, up to its cap. NULL means not measured."}
      - {name: numerator, data_type: double, description: What was counted or scored.}
      - {name: denominator, data_type: double, description: "The occasions for a share, else 1."}

unit_tests:
  - name: an_unmeasured_metric_has_a_row_with_no_value_and_a_count_is_capped
    model: session_metrics
    overrides:
      macros: {is_incremental: false}
    given:
      - input: ref('int_sessions')
        rows: [{session_id: s}]
      - input: source('landed', 'own_metrics')
        rows: []
      - input: ref('metrics')
        rows: [{metric: shell_reliability}, {metric: praise}, {metric: shell_error_count, cap: 20}]
      - input: ref('int_metrics')
        rows:
          - {session_id: s, metric: shell_reliability, numerator: 3, denominator: 4}
          - {session_id: s, metric: praise}
          - {session_id: s, metric: shell_error_count, numerator: 900, denominator: 1}
    expect:
      rows:
        - {session_id: s, metric: shell_reliability, value: 0.75}
        - {session_id: s, metric: praise, value: null}
        - {session_id: s, metric: shell_error_count, value: 20}

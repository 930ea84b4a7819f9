models:
  - name: int_abandonments
    description: One abandonment signal for each session that int_endings finds abandoned.

unit_tests:
  - name: abandonment_belongs_to_the_last_reply
    model: int_abandonments
    given:
      - input: ref('int_endings')
        rows:
          - {session_id: s, last_turn: 3, left_open: open_failure, is_abandoned: true}
          - {session_id: running, last_turn: 3, left_open: open_failure, is_abandoned: false}
      - input: ref('int_sessions')
        rows: [{session_id: s, serving_model: a, last_model: b}, {session_id: running}]
      - input: ref('signal_types')
    expect:
      rows:
        - {session_id: s, turn: 3, signal_type: abandonment, polarity: -1, model: b, detector: "rule:open_failure"}

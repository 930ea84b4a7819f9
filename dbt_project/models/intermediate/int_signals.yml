models:
  - name: int_signals
    description: Every signal, from people, from failed calls and from the sender.

unit_tests:
  - name: a_message_yields_a_type_once_and_every_failure_counts
    model: int_signals
    given:
      - input: ref('int_user_signals')
        rows:
          - {session_id: s, seq: 1, given_in_turn: 2, signal_type: praise, detector: button}
          - {session_id: s, seq: 2, given_in_turn: 2, signal_type: praise, detector: rules}
      - input: ref('int_calls')
        rows:
          - {session_id: s, seq: 3, turn: 2, is_shell: true, is_bad: true}
          - {session_id: s, seq: 4, turn: 2, is_shell: true, is_bad: true}
          - {session_id: s, seq: 5, turn: 2, is_shell: false, is_bad: false, is_code_error: true}
          - {session_id: s, seq: 6, turn: 2, is_shell: false, is_bad: true, error_class: unknown_tool}
      - {input: ref('int_failures'), rows: [{session_id: s, seq: 4, starts_loop: true}]}
      - input: ref('stg_events')
        rows:
          - {session_id: sent, seq: 7, mark: signal, value: explicit_confirm}
          - {session_id: sent, seq: 8, mark: signal, value: tool_error, tool: shell, turn: 1}
          - {session_id: sent, seq: 9, mark: signal, value: shell_error, turn: 1}
      - input: ref('int_sessions')
        rows: [{session_id: sent}]
      - {input: ref('int_switches'), rows: []}
      - {input: ref('int_false_claims'), rows: []}
      - input: ref('signal_types')
    expect:
      rows:
        - {seq: 1, signal_type: praise, polarity: 1}
        - {seq: 3, signal_type: shell_error, polarity: -1}
        - {seq: 4, signal_type: shell_error, polarity: -1}
        - {seq: 4, signal_type: retry_loop, polarity: -1}
        - {seq: 5, signal_type: code_error, polarity: -1}
        - {seq: 6, signal_type: tool_hallucination, polarity: -1}
        - {seq: 6, signal_type: tool_error, polarity: -1}
        - {seq: 7, signal_type: confirmation, polarity: 1}
        - {seq: 8, signal_type: shell_error, polarity: -1}
        - {seq: 9, signal_type: shell_error, polarity: -1}

  - name: an_error_sent_as_a_call_and_as_a_signal_counts_once
    model: int_signals
    given:
      - input: ref('int_calls')
        rows:
          - {session_id: s, seq: 1, turn: 1, is_shell: true, is_bad: true}
          - {session_id: s, seq: 2, turn: 2, is_shell: true, is_bad: true}
      - input: ref('stg_events')
        rows:
          - {session_id: s, seq: 3, mark: signal, value: shell_error, turn: 1}
          - {session_id: s, seq: 4, mark: signal, value: shell_error, turn: 1}
          - {session_id: s, seq: 5, mark: signal, value: shell_error}
          - {session_id: s, seq: 6, mark: signal, value: shell_error}
          - {session_id: s, seq: 7, mark: signal, value: tool_error, turn: 2}
      - {input: ref('int_sessions'), rows: [{session_id: s}]}
      - {input: ref('int_user_signals'), rows: []}
      - {input: ref('int_failures'), rows: []}
      - {input: ref('int_switches'), rows: []}
      - {input: ref('int_false_claims'), rows: []}
      - input: ref('signal_types')
    expect:
      rows: [{seq: 1}, {seq: 2}, {seq: 4}, {seq: 6}, {seq: 7}]

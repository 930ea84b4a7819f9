models:
  - name: follow_ups
    description: One row per message that the classifier read for feedback, in the sessions whose feedback counts.
    columns:
      - name: session_id
        data_type: varchar
        description: The session.
        constraints: [{type: not_null}]
      - {name: position, data_type: bigint, description: The message's place among the session's events.}
      - {name: number, data_type: bigint, description: "Its place among the session's follow-up messages, from 1."}
      - {name: is_correction, data_type: boolean, description: The classifier took it for a correction.}
      - {name: is_complaint, data_type: boolean, description: The classifier took it for a complaint.}

unit_tests:
  - name: the_opening_request_is_no_follow_up
    model: follow_ups
    overrides:
      macros: {is_incremental: false}
    given:
      - input: ref('stg_events')
        rows:
          - {session_id: s, seq: 1, turn: 1, is_main: true, is_human: true, is_agent: false}
          - {session_id: s, seq: 2, turn: 1, is_main: true, is_human: false, is_agent: true}
          - {session_id: s, seq: 3, turn: 2, is_main: true, is_human: true, is_agent: false}
          - {session_id: s, seq: 5, turn: 3, is_main: true, is_human: true, is_agent: false}
      - input: source('landed', 'labels')
        rows: [{session_id: s, seq: 1}, {session_id: s, seq: 3}, {session_id: s, seq: 5}]
      - input: ref('int_sessions')
        rows: [{session_id: s, has_feedback: true}]
      - input: ref('int_signals')
        rows: [{session_id: s, seq: 5, signal_type: correction}]
    expect:
      rows:
        - {position: 3, number: 1, is_correction: false}
        - {position: 5, number: 2, is_correction: true}

models:
  - name: turns
    description: One row per turn in which the main thread replied, with the state before it and its outcomes.
    data_tests:
      - unique:
          name: unique_turns_key
          arguments: {column_name: "concat_ws('|', session_id, turn)"}
    columns:
      - name: session_id
        data_type: varchar
        description: The session.
        constraints: [{type: not_null}]
        data_tests:
          - relationships: {arguments: {to: ref('sessions'), field: session_id}}
      - {name: turn, data_type: bigint, description: "The turn, from 1."}
      - {name: ts, data_type: timestamp, description: "When the reply began, in UTC."}
      - {name: model, data_type: varchar, description: The model that ended the reply.}
      - {name: prior_corrections, data_type: bigint, description: Earlier replies that were corrected.}
      - {name: prior_complaints, data_type: bigint, description: Earlier replies that drew a complaint.}
      - {name: prior_failures, data_type: bigint, description: Earlier replies' calls that failed or timed out.}
      - {name: prior_calls, data_type: bigint, description: Earlier replies' calls.}
      - name: previous_verdict
        data_type: varchar
        description: "The user's verdict on the reply before: accepted, rejected or none."
      - name: confirmed
        data_type: boolean
        description: The user accepted this reply. NULL if the source shows no feedback.
      - {name: praised, data_type: boolean, description: The user praised it. NULL likewise.}
      - {name: corrected, data_type: boolean, description: The user corrected it. NULL likewise.}
      - {name: complained, data_type: boolean, description: The user complained of it. NULL likewise.}
      - name: shell_good
        data_type: bigint
        description: Its ok and benign commands, without a sub-agent's. NULL if the source shows no calls.
      - {name: shell_bad, data_type: bigint, description: Its commands that failed or timed out. NULL likewise.}

unit_tests:
  - name: the_state_holds_only_what_came_before_the_reply
    model: turns
    overrides:
      macros: {is_incremental: false}
    given:
      - input: ref('int_turns')
        format: csv
        rows: |
          session_id,turn,has_reply,model,calls,bad_calls,corrected,complained,verdict
          s,1,true,a,3,1,true,false,rejected
          s,2,true,b,2,0,false,false,accepted
          s,3,false,,0,0,false,false,none
          mute,1,true,,0,0,false,false,none
      - input: ref('int_sessions')
        rows:
          - {session_id: s, has_feedback: true}
          - {session_id: mute, has_feedback: false, serving_model: c}
    expect:
      format: csv
      rows: |
        turn,model,prior_corrections,prior_failures,prior_calls,previous_verdict,confirmed,corrected
        1,a,0,0,0,none,false,true
        2,b,1,1,3,rejected,true,false
        1,c,0,0,0,none,,

models:
  - name: int_user_signals
    description: What people said, pressed or stopped, each with the reply that it judges.

unit_tests:
  - name: feedback_judges_the_main_threads_reply_before_it
    model: int_user_signals
    given:
      - input: ref('stg_events')
        format: csv
        rows: |
          session_id,seq,turn,is_main,is_human,is_agent,model,mark,value
          switch,1,1,true,false,false,,button,up
          switch,2,1,true,false,true,a,,
          switch,3,1,false,false,true,small,,
          switch,4,2,true,true,false,,,
          switch,5,2,true,false,true,b,,
          switch,6,3,true,false,false,,button,up
          switch,7,3,true,false,false,,interruption,
          no_reply,1,4,true,false,false,,button,down
      - input: source('landed', 'labels')
        rows:
          - {session_id: switch, seq: 4, covered: true, labels: "[{label: complaint, confidence: 1, rule: r}]"}
      - input: ref('int_sessions')
        rows:
          - {session_id: switch, serving_model: a}
          - {session_id: no_reply, serving_model: c}
    expect:
      rows:
        - {session_id: switch, signal_type: complaint, turn: 1, model: a}
        - {session_id: switch, signal_type: praise, turn: 2, model: b}
        - {session_id: switch, signal_type: interruption, turn: 3, model: b}
        - {session_id: no_reply, signal_type: complaint, turn: 3, model: c}

  - name: a_change_of_mind_is_not_held_against_the_model
    model: int_user_signals
    given:
      - input: ref('stg_events')
        format: csv
        rows: |
          session_id,seq,turn,is_main,is_human,is_agent,mark
          s,1,1,true,false,true,
          s,2,1,true,false,false,interruption
          s,3,2,true,true,false,
      - input: source('landed', 'labels')
        rows:
          - session_id: s
            seq: 3
            covered: true
            labels: "[{label: correction, confidence: 0.6, rule: r}, {label: change_of_mind, confidence: 0.8, rule: r}]"
      - {input: ref('int_sessions'), rows: [{session_id: s}]}
    expect:
      rows: [{signal_type: change_of_mind, turn: 1}]

  - name: handing_a_plan_to_a_new_session_is_no_interruption
    model: int_user_signals
    given:
      - input: ref('stg_events')
        format: csv
        rows: |
          session_id,seq,turn,is_main,is_agent,is_human,kind,tool,mark
          handed,1,1,true,true,false,call,ExitPlanMode,
          handed,2,1,true,false,false,mark,,interruption
          rejected,1,1,true,true,false,call,ExitPlanMode,
          rejected,2,1,true,false,false,mark,,interruption
          rejected,3,2,true,false,true,message,,
          stopped,1,1,true,true,false,call,Edit,
          stopped,2,1,true,false,false,mark,,interruption
      - {input: "source('landed', 'labels')", rows: []}
      - input: ref('int_sessions')
        rows: [{session_id: handed}, {session_id: rejected}, {session_id: stopped}]
    expect:
      rows: [{session_id: rejected}, {session_id: stopped}]

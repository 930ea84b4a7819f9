models:
  - name: int_switches
    description: The first time in each session that the user turned to another model.

unit_tests:
  - name: a_change_of_model_is_a_switch_only_after_the_user_spoke
    model: int_switches
    given:
      - input: ref('stg_events')
        format: csv
        rows: |
          session_id,seq,turn,is_main,is_agent,is_human,model
          user,1,1,true,true,false,a
          user,2,2,true,false,true,
          user,3,2,true,true,false,b
          harness,1,1,true,true,false,a
          harness,2,1,true,true,false,b
      - {input: ref('int_sessions'), rows: [{session_id: user}, {session_id: harness}]}
      - {input: ref('int_calls'), rows: []}
      - {input: ref('int_user_signals'), rows: []}
    expect:
      rows: [{session_id: user, seq: 3, turn: 1, model: a, next_model: b}]

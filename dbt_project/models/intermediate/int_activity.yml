models:
  - name: int_activity
    description: What each session's events add up to.

unit_tests:
  - name: counts_are_of_the_main_thread_and_tokens_of_all
    model: int_activity
    given:
      - input: ref('stg_sessions')
        rows: [{session_id: s}]
      - input: ref('stg_events')
        format: csv
        rows: |
          session_id,seq,kind,is_main,is_human,is_agent,is_shell,model,output_tokens,mark,value
          s,1,message,true,true,false,false,,,,
          s,2,call,false,false,true,true,small,,,
          s,3,message,false,false,true,false,small,5,,
          s,4,call,true,false,true,true,b,,,
          s,5,call,true,false,true,false,b,,,
          s,6,mark,true,false,false,false,,,state,SUCCESS
          s,7,message,true,false,true,false,a,7,,
          s,8,mark,true,false,false,false,,,state,failed
    expect:
      rows:
        - {first_model: b, final_state: FAILED, human_turns: 1, tool_calls: 2, shell_calls: 1, output_tokens: 12,
           last_model: a, models_used: 2}

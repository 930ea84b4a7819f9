models:
  - name: int_missing_threads
    description: The sessions that lack the log of a sub-agent or of its parent, or a reply's input tokens.

unit_tests:
  - name: each_sub_agent_that_ran_needs_a_thread_with_tokens
    model: int_missing_threads
    given:
      - input: ref('stg_sessions')
        rows:
          - {session_id: whole}
          - {session_id: other_thread}
          - {session_id: unnamed, components: '{"harness":"h"}', source_format: h}
          - {session_id: refused, components: '{"harness":"h"}', source_format: h}
          - {session_id: orphan, lacks_parent: true}
      - input: ref('stg_events')
        format: csv
        rows: |
          session_id,thread,is_main,tool,status,subagent,output_tokens
          whole,main,true,Task,ok,a,
          whole,main,true,Task,ok,a,
          whole,a,false,,,,5
          other_thread,main,true,Task,ok,a,
          other_thread,b,false,,,,5
          unnamed,main,true,Task,ok,,
          unnamed,main,true,Task,ok,,
          unnamed,b,false,,,,5
          refused,main,true,Task,declined,,
          no_input,main,true,,,,5
    expect:
      rows: [{session_id: other_thread}, {session_id: unnamed}, {session_id: orphan}, {session_id: no_input}]

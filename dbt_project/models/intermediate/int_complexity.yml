models:
  - name: int_complexity
    description: Each session's complexity, from what was known before the model acted.

unit_tests:
  - name: complexity_comes_from_the_opening_request_alone
    model: int_complexity
    given:
      - input: ref('stg_sessions')
        rows:
          - {session_id: line, request_seq: 1, features: '{"repo_lines": 9999, "team": "web"}'}
          - {session_id: paragraph, request_seq: 1}
          - {session_id: steps, request_seq: 1}
          - {session_id: declared, request_seq: 1, declared_complexity: high}
          - {session_id: no_opening}
      - input: ref('stg_events')
        format: csv
        rows: |
          session_id,seq,text_bytes,text_lines,text_steps,text_has_code
          line,1,60,1,0,true
          line,3,9000,90,9,true
          paragraph,1,200,1,0,false
          steps,1,360,8,4,true
          declared,1,120,1,0,false
          no_opening,2,9000,90,9,true
      - input: ref('complexity_features')
    expect:
      rows:
        - {session_id: line, complexity: low, complexity_score: 0.784963}
        - {session_id: paragraph, complexity: medium, complexity_score: 1.415037}
        - {session_id: steps, complexity: high, complexity_score: 3.5}
        - {session_id: declared, complexity: high, complexity_score: 1}
        - {session_id: no_opening, complexity: null, complexity_score: null}

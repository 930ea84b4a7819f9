models:
  - name: int_session_facts
    description: One row per session, with the counts that the metrics are made of.

unit_tests:
  - name: signals_are_capped_and_the_last_verdict_counts
    model: int_session_facts
    given:
      - input: ref('int_sessions')
        rows:
          - {session_id: busy, has_feedback: true, pre_extracted: false}
          - {session_id: unread, has_feedback: false, pre_extracted: false}
          - {session_id: sent, has_feedback: true, pre_extracted: true, shell_calls: 10}
      - {input: ref('int_call_facts'), rows: [{session_id: unread, rated_commands: 1}]}
      - input: ref('int_signals')
        format: csv
        rows: |
          session_id,origin,signal_type,polarity
          busy,feedback,correction,-1
          busy,feedback,correction,-1
          busy,feedback,correction,-1
          busy,feedback,correction,-1
          busy,feedback,praise,1
          busy,feedback,change_of_mind,0
          unread,feedback,praise,1
          sent,environment,shell_error,-1
      - input: ref('int_reactions')
        rows:
          - {session_id: busy, round: 2, accepts: false, objects: true}
          - {session_id: busy, round: 3, accepts: true, objects: false}
          - {session_id: busy, round: 4, accepts: false, objects: false}
      - {input: ref('int_endings'), rows: [{session_id: sent, is_abandoned: true}]}
      - {input: ref('int_abandonments'), rows: [{session_id: sent, signal_type: abandonment, polarity: -1}]}
      - {input: ref('int_work'), rows: []}
      - {input: ref('int_credit'), rows: []}
      - input: ref('signal_types')
    expect:
      format: csv
      rows: |
        session_id,signal_balance,rated_commands,last_verdict_accepts
        busy,-2,,true
        unread,0,1,false
        sent,-2,10,false

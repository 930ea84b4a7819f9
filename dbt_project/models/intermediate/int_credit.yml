models:
  - name: int_credit
    description: The result of each session, from its recorded outcome or else from evidence.

unit_tests:
  - name: a_recorded_outcome_outranks_evidence_and_a_switch_voids_both
    model: int_credit
    given:
      - input: ref('int_sessions')
        format: csv
        rows: |
          session_id,success,has_feedback,shows_feedback,shows_calls
          tested,,true,true,true
          failed,false,true,true,true
          rescued,true,true,true,true
          silent,,true,true,true
          unshown,,false,false,false
      - input: ref('int_work')
        rows:
          - {session_id: tested, has_edits: true, passed_tests: true}
          - {session_id: failed, has_edits: true, passed_tests: true}
      - {input: ref('int_switches'), rows: [{session_id: rescued, seq: 3}]}
      - {input: ref('int_reactions'), rows: [{session_id: rescued, seq: 4, accepts: true}]}
    expect:
      format: csv
      rows: |
        session_id,evidence,result_credit,was_accepted
        tested,1,1,false
        failed,1,0,false
        rescued,0,0,false
        silent,0,0,false
        unshown,,,

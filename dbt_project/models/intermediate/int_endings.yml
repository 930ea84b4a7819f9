models:
  - name: int_endings
    description: How many of each session's requests were completed, and what the session left open.

unit_tests:
  - name: a_session_that_may_still_be_running_is_not_abandoned
    model: int_endings
    given:
      - input: ref('int_sessions')
        rows:
          - {session_id: idle, has_feedback: true, ended_at: "2026-06-01 09:00:00"}
          - {session_id: running, has_feedback: true, ended_at: "2026-06-01 23:50:00"}
          - {session_id: undated, has_feedback: true}
          - {session_id: moved_on, has_feedback: true}
          - {session_id: committed, has_feedback: true}
      - input: ref('int_turns')
        format: csv
        rows: |
          session_id,turn,has_user,has_reply,verdict,praised,calls
          idle,1,true,true,none,false,1
          running,1,true,true,none,false,1
          undated,1,true,true,rejected,false,0
          undated,2,true,true,none,false,0
          committed,1,true,true,none,false,3
          moved_on,1,true,true,none,false,1
          moved_on,2,true,true,accepted,false,0
          moved_on,3,true,true,none,false,0
      - input: ref('int_failures')
        rows:
          - {session_id: idle, seq: 2, turn: 1, blocks_work: true}
          - {session_id: running, seq: 2, turn: 1, blocks_work: true}
          - {session_id: moved_on, seq: 2, turn: 1, blocks_work: true}
          - {session_id: committed, seq: 2, turn: 1, blocks_work: true}
      - input: ref('int_work')
        format: csv
        rows: |
          session_id,has_edits,last_handover,last_handover_turn,last_edit,last_action
          idle,false,0,0,0,0
          running,false,0,0,0,0
          moved_on,false,0,0,0,0
          committed,true,3,1,1,3
      - {input: ref('stg_events'), rows: []}
      - {input: ref('int_reactions'), rows: [{session_id: undated, seq: 3, corrects: true, is_open: true}]}
      - {input: "source('landed', 'settings')", rows: [{idle_before: "2026-06-01 23:30:00"}]}
    expect:
      format: csv
      rows: |
        session_id,left_open,is_abandoned,requests,completed_requests
        idle,open_failure,true,1,0
        running,open_failure,false,1,0
        undated,open_correction,true,1,0
        moved_on,,false,2,1
        committed,,false,1,1

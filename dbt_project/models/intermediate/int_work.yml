models:
  - name: int_work
    description: For each session with calls, whether its work was checked after the last edit, and handed over.

unit_tests:
  - name: only_a_check_after_the_last_edit_verifies
    model: int_work
    given:
      - input: ref('int_calls')
        format: csv
        rows: |
          session_id,seq,is_edit,check_result
          stale,1,false,passed
          stale,2,true,
          mixed,1,true,
          mixed,2,false,passed
          mixed,3,false,failed
          mended,1,false,failed
          mended,2,true,passed
    expect:
      format: csv
      rows: |
        session_id,is_verified,passed_check
        stale,false,false
        mixed,false,true
        mended,true,true

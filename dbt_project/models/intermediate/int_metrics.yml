models:
  - name: int_metrics
    description: The definition of each metric, as a fraction for each session. It is NULL if not measured.

unit_tests:
  - name: every_metric_is_measured_where_the_source_can_show_it
    model: int_metrics
    given:
      - input: ref('int_session_facts')
        rows:
          - {
            session_id: s, success: true, has_feedback: true, shows_feedback: true, shows_interruptions: true,
            has_calls: true, has_errors: true, pre_extracted: false, cost_usd: 0.25, duration_seconds: 60,
            total_tokens: 900, last_turn: 14, requests: 5, completed_requests: 4, is_abandoned: true,
            rated_commands: 8, rated_calls: 20, first_attempts: 6, good_first_attempts: 5, streak: 4,
            failed_commands: 2, recoveries: 1, recovery_steps: 3, unrepaired: 1, praises: 0, complaints: 0,
            corrections: 3, interruptions: 0, shell_errors: 2, tool_errors: 3, hallucinations: 1,
            environment_errors: 5, early_troubles: 5, late_troubles: 3, unplaced_troubles: 0, signal_balance: -9,
            last_verdict_accepts: false, correcting_messages: 3, settled_corrections: 2, settled_at_once: 1,
            settling_replies: 3, changes_of_mind: 2, changes_followed: 2, correction_recurs: true, is_severe: true,
            result_credit: 1, evidence: 0.5, was_accepted: true, was_praised: false, shell_slips: 1,
            shows_calls: true, shows_replies: true, is_verified: false, has_switched: false, false_claims: 2
          }
          - {
            session_id: unshown, has_feedback: false, shows_feedback: false, has_calls: false, has_errors: false,
            pre_extracted: false, praises: 0, signal_balance: 0, is_abandoned: false, unrepaired: 0, requests: 1
          }
    expect:
      format: csv
      rows: |
        session_id,metric,numerator,denominator
        s,result_credit,1,1
        s,correction_credit,1,4
        s,confirmation_credit,1,1
        s,complaint_credit,1,1
        s,praise_credit,0,1
        s,shell_credit,1,2
        s,evidence,0.5,1
        s,verified,0,1
        s,model_switch,0,1
        s,false_claim,1,1
        s,task_success,1,1
        s,confirmation,0,1
        s,task_completeness,4,5
        s,praise_vs_complaint,0.5,1
        s,praise,0,1
        s,complaint,0,1
        s,correction,1,1
        s,interruption,0,1
        s,abandonment,1,1
        s,unsettled_correction,1,1
        s,unrepaired_failure,1,1
        s,correction_count,3,1
        s,shell_error_count,2,1
        s,environment_error_count,5,1
        s,correction_severity,2,1
        s,steerability,1,3
        s,adaptability,2,2
        s,correction_turns,3,2
        s,correction_recurrence,1,1
        s,shell_reliability,6,8
        s,shell_first_pass,5,6
        s,shell_recovery,1,2
        s,shell_recovery_steps,3,1
        s,shell_streak,4,1
        s,tool_error,3,20
        s,tool_hallucination,1,20
        s,long_session_stability,-0.25,1
        s,net_effect,-9,1
        s,cost_usd,0.25,1
        s,total_tokens,900,1
        s,duration_seconds,60,1
        unshown,result_credit,,
        unshown,correction_credit,,
        unshown,confirmation_credit,,
        unshown,complaint_credit,,
        unshown,praise_credit,,
        unshown,shell_credit,,
        unshown,evidence,,
        unshown,verified,,
        unshown,model_switch,,
        unshown,false_claim,,
        unshown,task_success,,
        unshown,confirmation,,
        unshown,task_completeness,,
        unshown,praise_vs_complaint,,
        unshown,praise,,
        unshown,complaint,,
        unshown,correction,,
        unshown,interruption,,
        unshown,abandonment,,
        unshown,unsettled_correction,,
        unshown,unrepaired_failure,,
        unshown,correction_count,,
        unshown,shell_error_count,,
        unshown,environment_error_count,,
        unshown,correction_severity,,
        unshown,steerability,,
        unshown,adaptability,,
        unshown,correction_turns,,
        unshown,correction_recurrence,,
        unshown,shell_reliability,,
        unshown,shell_first_pass,,
        unshown,shell_recovery,,
        unshown,shell_recovery_steps,,
        unshown,shell_streak,,
        unshown,tool_error,,
        unshown,tool_hallucination,,
        unshown,long_session_stability,,
        unshown,net_effect,,
        unshown,cost_usd,,
        unshown,total_tokens,,
        unshown,duration_seconds,,

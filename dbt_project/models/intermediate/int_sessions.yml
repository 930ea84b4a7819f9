models:
  - name: int_sessions
    description: Each changed session with its levels, outcome and counts.

unit_tests:
  - name: a_session_counts_for_its_assigned_arms
    model: int_sessions
    given:
      - input: ref('stg_sessions')
        rows:
          - {session_id: assigned, declared_model: a, components: '{"harness":"v1"}', success: false}
          - {session_id: declared, declared_model: a}
          - {session_id: answered}
      - input: ref('int_activity')
        rows:
          - {session_id: assigned, first_model: c, final_state: SUCCESS}
          - {session_id: declared, first_model: c, final_state: SUCCESS}
          - {session_id: answered, first_model: c}
      - {input: ref('int_costs'), rows: []}
      - {input: ref('int_missing_threads'), rows: []}
      - {input: ref('stg_models'), rows: []}
      - {input: "source('landed', 'labels')", rows: []}
      - {input: ref('int_complexity'), rows: []}
      - input: ref('int_assignments')
        rows:
          - {session_id: assigned, component: model, arm: b}
          - {session_id: assigned, component: harness, arm: v2}
    expect:
      rows:
        - {session_id: assigned, model: b, components: '{"harness":"v2"}', success: false}
        - {session_id: declared, model: a, components: "{}", success: true}
        - {session_id: answered, model: c, components: "{}", success: null}

models:
  - name: int_assignments
    description: Assignments with their split as sorted shares, and a propensity.

unit_tests:
  - name: a_split_in_percent_gives_the_same_shares
    model: int_assignments
    given:
      - input: ref('stg_assignments')
        rows:
          - {session_id: percent, component: model, arm: b, split: "{b=10, a=90, c=0}"}
          - {session_id: given, component: model, arm: a, split: "{a=0.9, b=0.1}", propensity: 0.5}
          - {session_id: unlisted, component: model, arm: c, split: "{a=0.9, b=0.1}"}
          - {session_id: tiny, component: model, arm: B, split: "{a=1, B=1e-14}"}
          - {session_id: impossible, component: model, arm: a, split: "{a=1, b=1}", propensity: 1.0e-300}
      - {input: ref('stg_models'), rows: [{spelling: B, model: b}]}
    expect:
      rows:
        - {session_id: percent, split: '{"a":0.9,"b":0.1}', propensity: 0.1}
        - {session_id: given, split: '{"a":0.9,"b":0.1}', propensity: 0.5}
        - {session_id: unlisted, split: '{"a":0.9,"b":0.1}', propensity: null}
        - {session_id: tiny, split: '{"a":1.0,"b":1e-14}', propensity: 1.0e-14}
        - {session_id: impossible, split: '{"a":0.5,"b":0.5}', propensity: 0.5}

models:
  - name: int_costs
    description: What each session's tokens cost, with each call priced by its day, service tier and prompt size.

unit_tests:
  - name: own_prices_override_and_one_call_without_a_price_leaves_the_cost_unknown
    model: int_costs
    given:
      - input: ref('stg_sessions')
        rows: [{session_id: s}, {session_id: unpriced}, {session_id: declared}]
      - input: ref('stg_events')
        format: csv
        rows: |
          session_id,model,ts,input_tokens,output_tokens,cache_write_tokens,cache_write_1h_tokens,cost_usd
          s,a,2026-06-01,1000000,1000000,3000000,1000000,
          unpriced,a,2026-06-01,1000000,,,,
          unpriced,house,2026-06-01,1,,,,
          declared,house,2026-06-01,1,,,,0.25
      - {input: ref('stg_models'), rows: [{model: a, output_price: 7}]}
      - input: ref('stg_list_prices')
        rows:
          - {model: a, service_tier: standard, from_day: 2026-01-01, until_day: 2027-01-01, from_minute: 0,
             until_minute: 1440, above_tokens: -1, up_to_tokens: 9000000, input_price: 1, output_price: 10,
             cache_write_price: 2, cache_write_1h_price: 30}
      - {input: ref('int_activity'), rows: []}
      - {input: ref('int_assignments'), rows: []}
    expect:
      rows:
        - {session_id: s, token_cost: 42}
        - {session_id: unpriced, token_cost: null}
        - {session_id: declared, token_cost: 0.25}

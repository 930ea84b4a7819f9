models:
  - name: stg_models
    description: Each spelling of a model in the changed sessions, with its one name and what the registry knows.

unit_tests:
  - name: spellings_agree_snapshots_stay_apart_and_unknown_models_work
    model: stg_models
    given:
      - input: source('landed', 'events')
        format: csv
        rows: |
          model
          Anthropic/Claude-Sonnet-4.5
          us.anthropic.claude-sonnet-4-5-20250929-v1:0
          claude-sonnet-4-5@20250929
          openai/gpt-4o-2024-05-13
          GPT-4o-2024-08-06
          azure/gpt-35-turbo
          Qwen/Qwen3-Coder-30B
          philo_v2.1
          copilot/claude-4.6-opus
          arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-opus-4-6-v1
          projects/p/locations/global/publishers/anthropic/models/claude-opus-4-6@default
          vertex_ai/claude-3-5-sonnet-v2@20241022
          us.deepseek.r1-v1:0
          ranker-2-v1
      - {input: "source('landed', 'sessions')", rows: [{model: Atlas-2}]}
      - {input: ref('stg_assignments'), rows: [{component: model, arm: B, split: "{B=1, team/x=1}"}]}
      - input: ref('model_aliases')
      # The loaded seed: dbt's own fixture of a seed turns its empty cells into empty text.
      - {input: ref('models'), format: sql, rows: select * from main.models}
    expect:
      format: csv
      rows: |
        model,family,version,open_weight
        claude-sonnet-4-5,claude-sonnet,4.5,false
        claude-sonnet-4-5-20250929,claude-sonnet,4.5,false
        claude-sonnet-4-5-20250929,claude-sonnet,4.5,false
        gpt-4o-2024-05-13,gpt,4o,false
        gpt-4o-2024-08-06,gpt,4o,false
        gpt-3.5-turbo,gpt-turbo,3.5,false
        qwen3-coder-30b,qwen-coder,3,true
        philo_v2.1,philo,2.1,
        atlas-2,atlas,2,
        B,b,,
        team/x,team/x,,
        claude-opus-4-6,claude-opus,4.6,false
        claude-opus-4-6,claude-opus,4.6,false
        claude-opus-4-6,claude-opus,4.6,false
        claude-3-5-sonnet-20241022,claude-sonnet,3.5,false
        deepseek-r1,deepseek-r,1,true
        ranker-2-v1,ranker,2,

models:
  - name: partial_costs
    description: >
      Models that would look cheap if only their partial costs were left out: they have more of those than the
      other models, and in their dearer sessions. The metrics cost_usd and total_tokens are NULL for them.
    columns:
      - {name: model, data_type: varchar, description: The model.}
      - {name: sessions, data_type: bigint, description: Its sessions with a cost.}
      - {name: share, data_type: double, description: The share of them whose cost is partial.}
      - {name: others_share, data_type: double, description: That share among the other models' sessions.}

models:
  - name: int_false_claims
    description: Each message in which the agent says that a check passes, though its own last run of it failed.

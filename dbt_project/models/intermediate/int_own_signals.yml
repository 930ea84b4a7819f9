models:
  - name: int_own_signals
    description: "The workspace's own signals, each with the turn and the model that it is about."

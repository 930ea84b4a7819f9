models:
  - name: signals
    description: One row per piece of evidence about a reply.
    data_tests:
      - unique:
          name: unique_signals_key
          arguments: {column_name: "concat_ws('|', session_id, position, signal_type)"}
    columns:
      - name: session_id
        data_type: varchar
        description: The session.
        constraints: [{type: not_null}]
        data_tests:
          - relationships: {arguments: {to: ref('sessions'), field: session_id}}
      - {name: turn, data_type: bigint, description: "The turn of the reply that was judged, from 1."}
      - name: position
        data_type: bigint
        description: "The place of its message, call or mark among the session's events."
        constraints: [{type: not_null}]
      - {name: ts, data_type: timestamp, description: "When the signal was given, in UTC."}
      - {name: thread, data_type: varchar, description: "main, or a sub-agent's id."}
      - name: signal_type
        data_type: varchar
        description: "The kind of signal, described in signal_types."
        constraints: [{type: not_null}]
      - name: polarity
        data_tests:
          - accepted_values: {arguments: {values: [-1, 0, 1], quote: false}}
        data_type: integer
        description: "1 is good, -1 is bad and 0 is neutral."
        constraints: [{type: not_null}]
      - {name: model, data_type: varchar, description: The model whose reply was judged.}
      - name: detector
        data_type: varchar
        description: "The classifier, rule or kind of record that found it."
        constraints: [{type: not_null}]
      - name: confidence
        data_type: double
        description: "The detector's confidence, from 0 to 1. NULL for pre-extracted signals."
      - name: evidence
        data_type: varchar
        description: "The redacted words, or the command and the end of its output."

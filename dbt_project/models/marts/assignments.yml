models:
  - name: assignments
    description: One row per session and component with a logged assignment.
    data_tests:
      - unique:
          name: unique_assignments_key
          arguments: {column_name: "concat_ws('|', session_id, component)"}
    columns:
      - name: session_id
        data_type: varchar
        description: The session.
        constraints: [{type: not_null}]
        data_tests:
          - relationships: {arguments: {to: ref('sessions'), field: session_id}}
      - name: component
        data_type: varchar
        description: "model, or a key of the session's components."
        constraints: [{type: not_null}]
      - {name: experiment, data_type: varchar, description: The experiment's name.}
      - name: arm
        data_type: varchar
        description: The level that was assigned.
        constraints: [{type: not_null}]
      - name: unit
        data_type: varchar
        description: "What was assigned: user or session. NULL if the log does not say."
      - name: split
        data_type: json
        description: An object from each arm that had traffic to its share. The shares add up to 1.
      - name: propensity
        data_type: double
        description: "The chance of this arm, as logged or else its share of the split."

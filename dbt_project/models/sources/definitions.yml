version: 2

sources:
  - name: netlift
    schema: main
    tables:
      - name: definitions
        description: One row per metric, signal, scope and dbt model that the workspace defines.
        columns:
          - {name: kind, data_type: varchar, description: "metric, signal, scope or model."}
          - {name: name, data_type: varchar, description: Its name in the other tables.}
          - name: definition
            data_type: varchar
            description: "Its SQL, pattern or question. NULL for a metric of a side table."
          - {name: low, data_type: double, description: "Metrics: the value that overall scales to 0."}
          - {name: high, data_type: double, description: "Metrics: the value that overall scales to 1."}
          - name: withheld_with
            data_type: varchar
            description: "Signals: the built-in metric with which it is withheld when a log format changes."
      - name: session_scopes
        description: One row per session and scope of the workspace's own that it is in.
        columns:
          - {name: session_id, data_type: varchar, description: The session.}
          - {name: scope, data_type: varchar, description: The scope's name.}

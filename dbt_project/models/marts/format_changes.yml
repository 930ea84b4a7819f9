models:
  - name: format_changes
    description: >
      Harness versions whose logs seem to have changed in a way that the reader does not follow: one row for
      each symptom. The metrics in `withholds` are NULL for their sessions.
    columns:
      - {name: harness, data_type: varchar, description: "The log's format or, for ATIF, its agent."}
      - {name: harness_version, data_type: varchar, description: "The version, if the logs name one."}
      - {name: week, data_type: date, description: "The Monday of the week, if they name none."}
      - {name: symptom, data_type: varchar, description: A row of format_checks.}
      - {name: sessions, data_type: bigint, description: The sessions that were checked.}
      - {name: share, data_type: double, description: The share of them with the symptom.}
      - {name: earlier_share, data_type: double, description: "That share in earlier versions, or 0 for unknown records."}
      - {name: withholds, data_type: varchar, description: "Metrics, separated by spaces. `*` stands for any letters."}

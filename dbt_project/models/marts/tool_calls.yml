models:
  - name: tool_calls
    description: "One row per tool call, on any thread."
    data_tests:
      - unique:
          name: unique_tool_calls_key
          arguments: {column_name: "concat_ws('|', session_id, position)"}
    columns:
      - name: session_id
        data_type: varchar
        description: The session.
        constraints: [{type: not_null}]
        data_tests:
          - relationships: {arguments: {to: ref('sessions'), field: session_id}}
      - {name: turn, data_type: bigint, description: "The turn, from 1."}
      - name: position
        data_type: bigint
        description: "The place among all the session's events, from 1."
        constraints: [{type: not_null}]
      - {name: ts, data_type: timestamp, description: "When it was made, in UTC."}
      - {name: thread, data_type: varchar, description: "main, or a sub-agent's id."}
      - {name: model, data_type: varchar, description: The model that made the call.}
      - {name: tool, data_type: varchar, description: The tool's name.}
      - name: is_shell
        data_type: boolean
        description: It starts a shell command.
        constraints: [{type: not_null}]
      - name: is_poll
        data_type: boolean
        description: "It only waits on an earlier command, which carries the outcome."
        constraints: [{type: not_null}]
      - {name: command, data_type: varchar, description: "The shell command, redacted."}
      - name: program
        data_type: varchar
        description: "The command's main program or script, without wrappers. NULL where its text was not kept."
      - {name: exit_code, data_type: bigint, description: The exit code.}
      - name: outcome
        data_type: varchar
        description: >-
          ok or benign (good), failed or timeout (bad), or environment, declined, cancelled or unknown (in
          no rate).
        constraints: [{type: not_null}]
      - {name: error_class, data_type: varchar, description: "What failed, where a rule recognised it."}
      - name: rule
        data_type: varchar
        description: The row of call_rules that decided the outcome. NULL where the harness's report stands.
      - name: hidden_by
        data_type: varchar
        description: "What hides the status of the command's main program: pipe, sequence, or, background."
      - name: repaired_at
        data_type: bigint
        description: The position of the later call that repaired this failure. NULL if none did.

models:
  - name: sessions
    description: "One row per session, with its levels and its stratum."
    columns:
      - name: session_id
        data_type: varchar
        description: The session.
        constraints: [{type: not_null}]
        data_tests: [unique]
      - name: session_date
        data_type: date
        description: "The UTC date of its start, or NULL if its logs hold no time."
      - {name: started_at, data_type: timestamp, description: "The earliest time in its logs, in UTC."}
      - {name: ended_at, data_type: timestamp, description: "The latest time in its logs, in UTC."}
      - {name: week, data_type: date, description: The Monday of the week in which it started.}
      - {name: source, data_type: varchar, description: The source that it was read from.}
      - {name: source_format, data_type: varchar, description: The format of its log.}
      - {name: harness_version, data_type: varchar, description: "The version of the program that wrote the log, if it says."}
      - name: unknown_record_share
        data_type: double
        description: "Records of a type unknown to the reader, as a share of those and the session's events."
      - {name: shows_feedback, data_type: boolean, description: "A person took part, and the log records their words."}
      - name: population
        data_tests:
          - accepted_values: {arguments: {values: [live, benchmark]}}
        data_type: varchar
        description: "benchmark if it attempts a fixed task, else live."
        constraints: [{type: not_null}]
      - {name: task_id, data_type: varchar, description: The benchmark task.}
      - {name: user_key, data_type: varchar, description: The user's pseudonym.}
      - {name: project, data_type: varchar, description: The repository or product that the work was in.}
      - name: model
        data_type: varchar
        description: >-
          The model that it counts for: the assigned arm, else the declared model, else the first that
          answered.
      - {name: model_family, data_type: varchar, description: "Its product line, as listed or guessed from its name."}
      - {name: model_version, data_type: varchar, description: "Its version, as listed or guessed from its name."}
      - {name: open_weight, data_type: boolean, description: Its weights are published. NULL if unknown.}
      - name: first_model
        data_type: varchar
        description: The first model that answered on the main thread.
      - {name: last_model, data_type: varchar, description: The last model that answered on the main thread.}
      - {name: models_used, data_type: bigint, description: How many models answered on the main thread.}
      - name: components
        data_type: json
        description: An object from component to level. An assigned arm overrides the declared level.
      - {name: features, data_type: json, description: An object of facts known before the model acted.}
      - {name: cost_usd, data_type: double, description: "US dollars, as declared or else from tokens and list prices."}
      - name: cost_is_partial
        data_type: boolean
        description: "The log of a sub-agent or its parent, or a reply's input, is missing. Comparisons leave such a cost out."
      - name: input_tokens
        data_type: bigint
        description: "Input tokens on all threads, without cached ones."
      - {name: output_tokens, data_type: bigint, description: Output tokens on all threads.}
      - {name: cache_read_tokens, data_type: bigint, description: Tokens read from the cache on all threads.}
      - name: cache_write_tokens
        data_type: bigint
        description: Tokens written to the cache on all threads.
      - name: task_type
        data_type: varchar
        description: "The declared kind of work, in lower case with underscores."
      - name: task_category
        data_tests:
          - accepted_values: {arguments: {values: [coding, work, chat]}}
        data_type: varchar
        description: >-
          coding, work or chat, from task_type or else the opening request. NULL with nothing to go on.
      - name: task_kind
        data_type: varchar
        description: >-
          bug_fix, feature, refactor, test, docs, review, question, planning, ops or other, from the opening
          request alone. NULL if the log does not hold its text.
      - name: complexity
        data_tests:
          - accepted_values: {arguments: {values: [low, medium, high]}}
        data_type: varchar
        description: >-
          low, medium or high, as declared or else from complexity_score. NULL with nothing to go on.
      - name: complexity_score
        data_type: double
        description: "The size of the task, from what was known before the model acted."
      - name: split_phase
        data_type: varchar
        description: The logged traffic splits as canonical text. NULL if none was logged.
      - name: stratum
        data_type: varchar
        description: >-
          The sessions that it is compared with: its benchmark task, or its category, complexity, week and
          split phase.
        constraints: [{type: not_null}]
      - name: human_turns
        data_type: bigint
        description: "Messages that a person typed on the main thread, or the declared total."
      - name: tool_calls
        data_type: bigint
        description: >-
          Calls on the main thread with polls, or the declared total. NULL if the source shows none.
      - name: shell_calls
        data_type: bigint
        description: >-
          Shell commands on the main thread without polls, or the declared total. NULL if the source shows
          none.

unit_tests:
  - name: a_stratum_is_the_task_or_the_kind_size_week_and_split
    model: sessions
    overrides:
      macros: {is_incremental: false}
    given:
      - input: ref('int_sessions')
        format: csv
        rows: |
          session_id,started_at,task_id,task_category,complexity,split_phase
          sunday,2026-06-07 23:59:00,,coding,low,
          monday,2026-06-08 00:01:00,,coding,low,ramp
          fixed,2026-06-08 00:01:00,t1,coding,low,
          bare,,,,,
    expect:
      rows:
        - {session_id: sunday, population: live, stratum: coding|low|2026-06-01}
        - {session_id: monday, population: live, stratum: coding|low|2026-06-08|ramp}
        - {session_id: fixed, population: benchmark, stratum: task|t1}
        - {session_id: bare, population: live, stratum: unknown|unknown|undated}

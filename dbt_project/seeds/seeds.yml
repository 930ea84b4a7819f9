# The first column of each seed is its key. A workspace's seeds/NAME.csv overrides rows by that key.
# Under meta, `optional` lists the columns that may be empty, `allowed` the values that a column takes,
# and `fixed_keys` forbids new rows.
seeds:
  - name: metrics
    description: "The metric dictionary, with each metric's weight in the overall score."
    config:
      column_types:
        metric: varchar
        description: varchar
        direction: integer
        is_rate: boolean
        is_count: boolean
        is_conditional: boolean
        null_when: varchar
        weight_coding: double
        weight_work: double
        weight_chat: double
        cap: double
      meta:
        optional: [cap]
        fixed_keys: true
        allowed: {direction: ["1", "-1"]}
    columns:
      - {name: metric, data_type: varchar, description: The metric's name.}
      - {name: description, data_type: varchar, description: What it measures in one session.}
      - {name: direction, data_type: integer, description: "1 if higher is better, -1 if lower is."}
      - {name: is_rate, data_type: boolean, description: It lies between 0 and 1.}
      - {name: is_count, data_type: boolean, description: "It is a count or an amount, and never negative."}
      - name: is_conditional
        data_type: boolean
        description: It is measured only on an occasion that the model may have caused.
      - {name: null_when, data_type: varchar, description: When it is not measured.}
      - {name: weight_coding, data_type: double, description: Its weight in overall for coding sessions.}
      - {name: weight_work, data_type: double, description: Its weight in overall for work sessions.}
      - {name: weight_chat, data_type: double, description: Its weight in overall for chat sessions.}
      - {name: cap, data_type: double, description: A session's value is cut to this. NULL for no limit.}

  - name: signal_types
    description: "The kinds of signal, and what each adds to net_effect."
    config:
      column_types:
        signal_type: varchar
        description: varchar
        origin: varchar
        polarity: integer
        weight: double
        cap: integer
      meta:
        allowed: {origin: [feedback, behaviour, environment], polarity: ["1", "0", "-1"]}
    columns:
      - {name: signal_type, data_type: varchar, description: The signal's name.}
      - {name: description, data_type: varchar, description: What it means.}
      - name: origin
        data_type: varchar
        description: "feedback (words or buttons), behaviour or environment."
      - {name: polarity, data_type: integer, description: "1 is good, -1 is bad and 0 is neutral."}
      - {name: weight, data_type: double, description: What one signal weighs in net_effect.}
      - {name: cap, data_type: integer, description: The most signals of the type that count in one session.}

  - name: task_types
    description: The category of each declared kind of work.
    config:
      column_types:
        task_type: varchar
        task_category: varchar
      meta:
        allowed: {task_category: [coding, work, chat]}
    columns:
      - name: task_type
        data_type: varchar
        description: "The log's word for it. Letter case, spaces and hyphens do not matter."
      - {name: task_category, data_type: varchar, description: "coding, work or chat."}

  - name: models
    description: >
      The model registry. A price here, in US dollars per million tokens, overrides the list price. A row also
      serves the model's dated snapshots, and its open_weight serves every name that begins with it.
    config:
      column_types:
        model: varchar
        family: varchar
        version: varchar
        open_weight: boolean
        input_price: double
        output_price: double
        cache_read_price: double
        cache_write_price: double
        cache_write_1h_price: double
      meta:
        optional:
          [family, version, open_weight, input_price, output_price, cache_read_price, cache_write_price,
           cache_write_1h_price]
    columns:
      - {name: model, data_type: varchar, description: "The model's name, as in sessions."}
      - {name: family, data_type: varchar, description: Its product line. NULL to guess it from the name.}
      - {name: version, data_type: varchar, description: Its version in that line. NULL to guess it.}
      - {name: open_weight, data_type: boolean, description: Its weights are published.}
      - {name: input_price, data_type: double, description: The price of input tokens. NULL for the list price.}
      - {name: output_price, data_type: double, description: The price of output tokens.}
      - {name: cache_read_price, data_type: double, description: The price of tokens read from the cache.}
      - name: cache_write_price
        data_type: double
        description: The price of tokens written to the cache. With no list price either, it is input_price.
      - name: cache_write_1h_price
        data_type: double
        description: The price of those kept for an hour. NULL means cache_write_price, or else the list price.

  - name: format_checks
    description: The signs that a harness has changed its log's format, and the metrics that each would falsify.
    config:
      column_types:
        symptom: varchar
        min_jump: double
        withholds: varchar
        description: varchar
      meta:
        fixed_keys: true
        optional: [withholds]
    columns:
      - {name: symptom, data_type: varchar, description: The check's name.}
      - name: min_jump
        data_type: double
        description: How far the share of sessions with the symptom must rise. Above 1, the check is off.
      - {name: withholds, data_type: varchar, description: "Metrics, separated by spaces. `*` stands for any letters."}
      - {name: description, data_type: varchar, description: What such a session shows.}

  - name: model_aliases
    description: Other spellings of a model's name. Dated snapshots are different models.
    config:
      column_types:
        alias: varchar
        model: varchar
    columns:
      - {name: alias, data_type: varchar, description: "The name in a log, in any letter case."}
      - {name: model, data_type: varchar, description: The name to report.}

  - name: complexity_features
    description: The declared features that measure the size of a task.
    config:
      column_types:
        feature: varchar
        points: double
    columns:
      - name: feature
        data_type: varchar
        description: "A numeric key of a session's features, in any letter case."
      - {name: points, data_type: double, description: What each tenfold rise adds to complexity_score.}

  - name: call_rules
    description: Rules that refine what the harness reported of a call. The first that matches decides.
    config:
      column_types:
        rule: varchar
        priority: integer
        reported: varchar
        applies_to: varchar
        exit_codes: varchar
        program_pattern: varchar
        command_pattern: varchar
        output_pattern: varchar
        outcome: varchar
        error_class: varchar
      meta:
        optional: [applies_to, exit_codes, program_pattern, command_pattern, output_pattern, error_class]
        allowed:
          reported: [ok, hidden, failed, timeout, unknown, ok failed, failed hidden, failed unknown]
          applies_to:
            [shell, tool, test, delivering, malformed, unlisted_tool, hiding, unhidden, hidden_complaint,
             changing_directory]
          outcome: [ok, benign, failed, environment, timeout, declined, cancelled, unknown]
    columns:
      - {name: rule, data_type: varchar, description: The rule's name.}
      - {name: priority, data_type: integer, description: Lower numbers are tried first.}
      - name: reported
        data_type: varchar
        description: >-
          The reports that it applies to: ok, failed, timeout, unknown, or hidden, which is ok from a command
          that hides the status of a test, build or script.
      - name: applies_to
        data_type: varchar
        description: >-
          The kind of call, or NULL for any. shell, tool and test; delivering, with a commit, push or pull request;
          malformed arguments; an unlisted_tool, which
          was not offered; hiding some program's status; unhidden, hiding no test, build or script; a
          hidden_complaint, printed by a hidden program under its own name; changing_directory.
      - name: exit_codes
        data_type: varchar
        description: "The exit codes that it needs, between spaces, with none for a log without one. NULL matches any."
      - name: program_pattern
        data_type: varchar
        description: >-
          An RE2 pattern for the programs that can have set the status, one on each line with its subcommand and
          options. NULL matches any call.
      - name: command_pattern
        data_type: varchar
        description: An RE2 pattern that the command must hold. NULL matches any call.
      - name: output_pattern
        data_type: varchar
        description: An RE2 pattern that the output must hold. NULL matches any call.
      - {name: outcome, data_type: varchar, description: The outcome that it gives.}
      - {name: error_class, data_type: varchar, description: The error class that it gives.}

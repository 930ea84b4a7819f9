version: 2

sources:
  - name: landed
    description: >
      The sessions that changed since the last build, each assembled whole from its fragments in the lake.
      All text is redacted and bounded. Times are UTC.
    tables:
      - name: settings
        description: One row of settings. They are a table because changed dbt variables cost a parse.
        columns:
          - {name: idle_before, data_type: timestamp, description: A session that ended before this is idle.}
      - name: changed_sessions
        description: Sessions whose rows in the marts are out of date. Some may no longer exist.
        columns:
          - {name: session_id, data_type: varchar, description: The session.}
      - name: sessions
        description: One row per session, with what its logs declared.
        columns:
          - {name: session_id, data_type: varchar, description: "The session, after `namespace/` if it has one."}
          - {name: source, data_type: varchar, description: The source that it was read from.}
          - {name: source_format, data_type: varchar, description: The reader that claimed its log.}
          - {name: user_key, data_type: varchar, description: The user's pseudonym.}
          - {name: project, data_type: varchar, description: The repository or product that the work was in.}
          - {name: started_at, data_type: timestamp, description: The earliest time in its logs.}
          - {name: ended_at, data_type: timestamp, description: The latest time in its logs.}
          - {name: model, data_type: varchar, description: The model declared for the whole session.}
          - {name: components, data_type: json, description: "An object, from component to level."}
          - name: assignments
            data_type: json
            description: A list of objects with arm, component, experiment, unit, split and propensity.
          - {name: task_id, data_type: varchar, description: The benchmark task.}
          - {name: task_type, data_type: varchar, description: "The declared kind of work, in the log's words."}
          - {name: complexity, data_type: varchar, description: "Declared as low, medium or high."}
          - {name: features, data_type: json, description: An object of facts known before the model acted.}
          - {name: tools, data_type: json, description: A list of the tools offered.}
          - {name: success, data_type: boolean, description: The recorded outcome.}
          - {name: cost_usd, data_type: double, description: The declared cost.}
          - {name: input_tokens, data_type: bigint, description: "A declared total, where events carry none."}
          - {name: output_tokens, data_type: bigint, description: "A declared total, where events carry none."}
          - {name: cache_read_tokens, data_type: bigint, description: "A declared total, where events carry none."}
          - {name: cache_write_tokens, data_type: bigint, description: "A declared total, where events carry none."}
          - {name: cache_write_1h_tokens, data_type: bigint, description: "A declared total, where events carry none."}
          - {name: harness_version, data_type: varchar, description: The version of the program that wrote the log.}
          - {name: unknown_records, data_type: bigint, description: Records of a type that the reader does not know.}
          - {name: lacks_parent, data_type: boolean, description: Only its sub-agents' logs were found.}
          - {name: turn_total, data_type: bigint, description: "A declared total, for pre-extracted signals."}
          - {name: tool_call_total, data_type: bigint, description: "A declared total, for pre-extracted signals."}
          - {name: shell_call_total, data_type: bigint, description: "A declared total, for pre-extracted signals."}
          - {name: shows_feedback, data_type: boolean, description: The source records what a user says back.}
          - {name: shows_interruptions, data_type: boolean, description: The source records interruptions.}
          - {name: shows_calls, data_type: boolean, description: The source records each tool call.}
          - {name: pre_extracted, data_type: boolean, description: The sender extracted the signals.}
      - name: events
        description: One row per message, call or mark. `netlift.records` explains the fields.
        columns:
          - {name: session_id, data_type: varchar, description: The session.}
          - {name: seq, data_type: bigint, description: "The place in the session, from 1, over all threads."}
          - {name: key, data_type: varchar, description: The log record that holds the event.}
          - {name: kind, data_type: varchar, description: "message, call or mark."}
          - {name: turn, data_type: bigint, description: "The turn, from 1."}
          - {name: ts, data_type: timestamp, description: When it happened.}
          - {name: thread, data_type: varchar, description: "main, or a sub-agent's id."}
          - {name: model, data_type: varchar, description: "The model that acted, as the log spells it."}
          - {name: author, data_type: varchar, description: "Messages: human, agent, harness or parent."}
          - {name: text, data_type: varchar, description: "Messages and marks: the words."}
          - {name: text_length, data_type: bigint, description: "Messages to the agent: characters before the cut."}
          - {name: text_bytes, data_type: bigint, description: "Messages to the agent: UTF-8 bytes before the cut."}
          - {name: text_lines, data_type: bigint, description: "Messages to the agent: lines that are not blank."}
          - {name: text_steps, data_type: bigint, description: "Messages to the agent: numbered or bulleted items."}
          - {name: text_has_code, data_type: boolean, description: "Messages to the agent: it holds code."}
          - {name: attachments, data_type: bigint, description: "Messages: images and files attached."}
          - {name: input_tokens, data_type: bigint, description: "Messages: input tokens, without cached ones."}
          - {name: output_tokens, data_type: bigint, description: "Messages: output tokens."}
          - {name: cache_read_tokens, data_type: bigint, description: "Messages: tokens read from the cache."}
          - {name: cache_write_tokens, data_type: bigint, description: "Messages: tokens written to the cache."}
          - {name: cache_write_1h_tokens, data_type: bigint, description: "Messages: those of them kept for an hour."}
          - {name: service_tier, data_type: varchar, description: "Messages: such as fast, priority, flex or batch."}
          - {name: cost_usd, data_type: double, description: "Messages: the declared cost of the call."}
          - {name: subagent, data_type: varchar, description: "Calls: the thread that it started."}
          - {name: tool, data_type: varchar, description: "Calls and marks: the tool."}
          - {name: is_shell, data_type: boolean, description: "Calls: it runs a shell command."}
          - {name: is_poll, data_type: boolean, description: "Calls: it only waits on an earlier command."}
          - {name: command, data_type: varchar, description: "Calls: the shell command."}
          - {name: arguments, data_type: varchar, description: "Calls: the arguments. Cut JSON may not parse."}
          - {name: malformed_arguments, data_type: boolean, description: "Calls: the arguments did not parse."}
          - {name: exit_code, data_type: bigint, description: "Calls and marks: the exit code."}
          - {name: status, data_type: varchar, description: "Calls: ok, failed, timeout, declined or cancelled."}
          - {name: output, data_type: varchar, description: "Calls: the head and tail of the result."}
          - {name: output_length, data_type: bigint, description: "Calls: characters before the cut."}
          - {name: path, data_type: varchar, description: "Calls: the file acted on."}
          - {name: syntax_error, data_type: boolean, description: "Calls that write a Python file: it is invalid."}
          - {name: mark, data_type: varchar, description: "Marks: button, state, signal, interruption or api_error."}
          - {name: value, data_type: varchar, description: "Marks: the button, state or signal type."}
          - {name: polarity, data_type: bigint, description: "Marks: the sender's polarity, -1, 0 or 1."}
          - {name: residue, data_type: varchar, description: "If the text was deleted, the features derived from it, as JSON."}
      - name: labels
        description: >
          One row per human message on the main thread. A first message has a language, and no labels.
        columns:
          - {name: session_id, data_type: varchar, description: The session.}
          - {name: seq, data_type: bigint, description: The message.}
          - {name: classifier, data_type: varchar, description: The classifier's name and version.}
          - {name: language, data_type: varchar, description: "An ISO 639-1 code, where it is known."}
          - {name: covered, data_type: boolean, description: "False when the classifier cannot read the language."}
          - name: labels
            data_type: struct(label varchar, confidence double, rule varchar)[]
            description: >
              Each of confirmation, praise, complaint, correction and change_of_mind that applies, with the
              rule that weighed most, if any did.
      - name: categories
        description: One row per session, with the kind of work that its opening request asks for.
        columns:
          - {name: session_id, data_type: varchar, description: The session.}
          - {name: request_seq, data_type: bigint, description: "The opening request, if the log holds one."}
          - {name: task_kind, data_type: varchar, description: "Such as bug_fix; NULL without the request's text."}
          - {name: task_category, data_type: varchar, description: "coding, work or chat; NULL with nothing to go on."}
      - name: commands
        description: One row per distinct shell command, as parsed. A list holds one item on each line.
        columns:
          - {name: command, data_type: varchar, description: The command.}
          - {name: program, data_type: varchar, description: Its main program or script.}
          - {name: programs, data_type: varchar, description: "The programs that it runs, without wrappers."}
          - name: deciders
            data_type: varchar
            description: The programs whose failure would be its status, each with its subcommand and options.
          - {name: hidden_programs, data_type: varchar, description: The programs whose status it hides.}
          - name: hides_run
            data_type: boolean
            description: It hides the status of a test, build or script. Reading or moving files is none.
          - name: hidden_by
            data_type: varchar
            description: "What hides the main program's status: pipe, sequence, or, background."
          - {name: ignores_missing, data_type: boolean, description: It is a forced removal.}
          - name: role
            data_type: varchar
            description: "What the main program does: setup, filter, read, change, run, build or test."
          - {name: intent, data_type: varchar, description: The same for every attempt at one job.}
          - {name: needs, data_type: varchar, description: "Keys, any of which repairs its failure."}
          - {name: offers, data_type: varchar, description: The keys that its success provides.}
          - name: offers_if_clean
            data_type: varchar
            description: "Keys of hidden programs, provided if the output mentions no error."
          - name: offers_if_passed
            data_type: varchar
            description: "Keys of hidden programs, provided if the output reports a pass."
          - {name: edits, data_type: boolean, description: It writes to a file of the work.}
          - name: checks
            data_type: varchar
            description: "The kinds of check that it runs after any edit of its own: test, build, lint or types."
          - {name: hides_check, data_type: boolean, description: It hides the status of one of those checks.}
          - {name: deliveries, data_type: varchar, description: "Each commit, push or pull_request that it makes."}
      - name: own_signals
        description: One row per match of a workspace's own pattern, and per question that was answered yes.
        columns:
          - {name: session_id, data_type: varchar, description: The session.}
          - {name: seq, data_type: bigint, description: The event that holds the evidence.}
          - {name: signal_type, data_type: varchar, description: The signal's name in netlift.yaml.}
          - {name: polarity, data_type: integer, description: "1 is good, -1 is bad and 0 is neutral."}
          - {name: detector, data_type: varchar, description: "pattern, or the language model."}
          - {name: confidence, data_type: double, description: 1 for a pattern.}
          - {name: evidence, data_type: varchar, description: "The words, if the text is kept."}
      - name: own_metrics
        description: One row per session and own signal.
        columns:
          - {name: session_id, data_type: varchar, description: The session.}
          - {name: metric, data_type: varchar, description: The signal's name in netlift.yaml.}
          - {name: value, data_type: double, description: "1 if any occurred, else 0. NULL if that is unknown."}

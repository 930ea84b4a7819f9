version: 2

sources:
  - name: netlift
    schema: main
    tables:
      - name: runs
        description: One row per run of the pipeline, the failed ones included.
        columns:
          - {name: run_id, data_type: varchar, description: The run.}
          - {name: as_of, data_type: date, description: The last day that the run counted.}
          - {name: window_days, data_type: integer, description: The days that its estimates cover; NULL for all.}
          - {name: status, data_type: varchar, description: "published, provisional (intraday), gate_failed or failed."}
          - {name: failed_step, data_type: varchar, description: The step that failed.}
          - {name: error, data_type: varchar, description: Why it failed.}
          - {name: started_at, data_type: timestamp, description: When it started.}
          - {name: finished_at, data_type: timestamp, description: When it published or failed.}
          - {name: counts, data_type: json, description: "Files, records and sessions, by what became of them."}
          - {name: seconds, data_type: json, description: The time that each step before publishing took.}
          - {name: versions, data_type: json, description: The versions of netlift and its main libraries.}
          - {name: seed, data_type: bigint, description: The seed of the permutations.}
          - {name: excluded, data_type: json, description: "The sources, files, dates and sessions that `exclude` listed."}
          - {name: inputs, data_type: json, description: "What the results rest on: counts, and digests of records, rules and settings."}
          - {name: change, data_type: varchar, description: Why the leaderboard differs from the one that it replaced; NULL if it does not.}
      - name: files
        description: One row per file that was ever read, for its last reading.
        columns:
          - {name: source, data_type: varchar, description: The source's name; `default` unless it is configured.}
          - {name: file, data_type: varchar, description: "The path, redacted."}
          - {name: source_format, data_type: varchar, description: The reader that claimed it.}
          - {name: status, data_type: varchar, description: "read, unclaimed (no known format), empty or unreadable."}
          - {name: records, data_type: bigint, description: The records that were found.}
          - {name: sessions, data_type: bigint, description: "The sessions, or parts of sessions, that they make."}
          - {name: duplicates, data_type: bigint, description: Those of the sessions that the lake already had.}
          - {name: rejected, data_type: bigint, description: Records that could not be read; see `rejects`.}
          - {name: pending, data_type: bigint, description: A last record that is still being written.}
          - {name: ignored, data_type: bigint, description: Records of types that hold nothing for netlift.}
          - {name: ignored_types, data_type: json, description: Their number by type.}
          - {name: without_consent, data_type: bigint, description: "Sessions, or parts of them, left out for lack of consent."}
          - {name: in_last_run, data_type: boolean, description: "False if the last run did not find the file, or excluded it."}
          - {name: run_id, data_type: varchar, description: The run that read it.}
      - name: rejects
        description: One row per record that could not be read. A row goes when its file is mended.
        columns:
          - {name: source, data_type: varchar, description: The source's name.}
          - {name: file, data_type: varchar, description: "The path, redacted."}
          - {name: line, data_type: bigint, description: "The line, from 1; NULL when the fault is the whole file's."}
          - {name: reason, data_type: varchar, description: What was wrong. It quotes none of the record.}
      - name: assigned_units
        description: One row per assignment in a side table, whether or not its unit ever had a session.
        columns:
          - {name: experiment, data_type: varchar, description: The experiment.}
          - {name: component, data_type: varchar, description: "What was assigned: `model`, or a key of `components`."}
          - {name: arm, data_type: varchar, description: "The arm as the table spells it, before model aliases."}
          - {name: unit, data_type: varchar, description: user or session.}
          - {name: unit_key, data_type: varchar, description: "The `user_key`, or the `session_id` if the row names a session."}
          - {name: split, data_type: json, description: Each arm's planned share.}
          - {name: propensity, data_type: double, description: "The chance of this arm, if the table gives it."}
          - {name: assigned_at, data_type: timestamp, description: When the unit was assigned.}
          - {name: has_session, data_type: boolean, description: Whether any landed session belongs to the unit.}
      - name: gate_checks
        description: One row per quality check that the newest leaderboard went through.
        columns:
          - {name: stage, data_type: varchar, description: "tables, or results."}
          - {name: suite, data_type: varchar, description: The Great Expectations suite.}
          - {name: name, data_type: varchar, description: The check.}
          - {name: passed, data_type: boolean, description: Whether it passed.}
          - {name: detail, data_type: varchar, description: What it found.}
          - {name: severity, data_type: varchar, description: "error, or warning: its failure stops nothing."}
      - name: reviews
        description: One row per message of the sessions that `netlift review` drew and that were reviewed whole.
        columns:
          - {name: session_id, data_type: varchar, description: The session.}
          - {name: position, data_type: bigint, description: The message's place among the session's events.}
          - {name: probability, data_type: double, description: "The session's chance of being reviewed, over all draws."}
          - {name: reviewer, data_type: varchar, description: "Where the labels came from: terminal, file, or a language model's name after `llm-`."}
          - {name: labels, data_type: "varchar[]", description: The review's labels.}
          - {name: predicted, data_type: "varchar[]", description: The classifier's labels.}
      - name: reviewed_metrics
        description: One row per reviewed session and metric.
        columns:
          - {name: session_id, data_type: varchar, description: The session.}
          - {name: metric, data_type: varchar, description: "The metric, described in metrics."}
          - {name: value, data_type: double, description: Its value with the review's labels.}
          - {name: predicted, data_type: double, description: Its value with the classifier's.}

version: 2

sources:
  - name: netlift
    schema: main
    tables:
      - name: verdicts
        description: One row per experiment declared in the settings, for the date of the leaderboard.
        columns: &verdicts
          - {name: as_of, data_type: date, description: The last day whose sessions entered.}
          - {name: experiment, data_type: varchar, description: The experiment's name in the logs; NULL if it has none.}
          - {name: component, data_type: varchar, description: "What is compared: model, or a key of components."}
          - {name: baseline, data_type: varchar, description: The level in use.}
          - {name: candidate, data_type: varchar, description: The level on trial.}
          - {name: metric, data_type: varchar, description: The primary metric.}
          - {name: verdict, data_type: varchar, description: "ship, hold, stop or invalid."}
          - {name: reason, data_type: varchar, description: "Why, in plain words, with every caveat."}
          - name: effect
            data_type: double
            description: Candidate against baseline, signed so that positive is good. NULL if invalid or too early.
          - {name: low, data_type: double, description: The anytime-valid lower bound of effect.}
          - {name: high, data_type: double, description: The anytime-valid upper bound of effect.}
          - {name: margin, data_type: double, description: What low must exceed to ship.}
          - {name: design, data_type: varchar, description: "randomized, paired, observational or before_after."}
          - {name: unit, data_type: varchar, description: "What is counted: user or session."}
          - {name: n_baseline, data_type: bigint, description: The baseline's units that have finished their follow-up.}
          - {name: n_candidate, data_type: bigint, description: The same for the candidate.}
          - name: detectable_effect
            data_type: double
            description: The smallest true effect that this much data would show four times in five.
          - name: days_remaining
            data_type: bigint
            description: For hold, about how many more days of the recent traffic a decision needs. NULL if unknown.
          - name: guardrails
            data_type: json
            description: >
              A list of objects with metric, margin, required, effect, low, high and status (passed, undecided,
              failed or skipped).
      - name: verdict_history
        description: The verdicts of every date that has been run.
        columns: *verdicts
      - name: alerts
        description: One row per alert, open or resolved. A fault that returns gets a new row.
        columns:
          - {name: alert_id, data_type: bigint, description: "The alert's number, from 1."}
          - {name: kind, data_type: varchar, description: "regression, quiet_source or gate_failed."}
          - {name: subject, data_type: varchar, description: "The model, the source, or the gate (tables or results)."}
          - {name: metric, data_type: varchar, description: "Regressions: the metric that fell."}
          - {name: against, data_type: varchar, description: "Regressions: baseline, pool or past."}
          - {name: effect, data_type: double, description: "Regressions: the change when it fired. Negative is bad."}
          - {name: status, data_type: varchar, description: open or resolved.}
          - {name: message, data_type: varchar, description: "What happened, in plain words."}
          - {name: since, data_type: timestamp, description: "About when the fault began, by the logs' times."}
          - {name: opened_at, data_type: timestamp, description: When it fired.}
          - {name: resolved_at, data_type: timestamp, description: When it was resolved; NULL while it is open.}
          - {name: provisional, data_type: boolean, description: "An intraday batch raised it, while sessions may have been running."}
          - name: delivery
            data_type: varchar
            description: "delivered, pending (it failed, and every run tries again) or none (no destination is set)."
      - name: intraday_metrics
        description: >
          Provisional raw means, one row per day, model and metric, for the two newest days of live sessions.
          An intraday batch fills it, and a full run empties it.
        columns:
          - {name: session_date, data_type: date, description: The day on which the sessions started.}
          - {name: model, data_type: varchar, description: The model.}
          - {name: metric, data_type: varchar, description: The metric.}
          - {name: n, data_type: bigint, description: The sessions in which it was measured.}
          - {name: rate, data_type: double, description: "Their mean, not adjusted and not tested."}
          - {name: provisional, data_type: boolean, description: "Always true: sessions may still be running."}
      - name: freshness
        description: One row, which says how new the tables are.
        columns:
          - name: provisional
            data_type: boolean
            description: >
              An intraday batch published last. Sessions, signals and alerts are then newer than the leaderboard
              and the verdicts.
          - {name: leaderboard_as_of, data_type: date, description: The date of the last full run; NULL before the first.}
          - {name: newest_session_at, data_type: timestamp, description: The latest time in any session.}

version: 2

sources:
  - name: netlift
    schema: main
    description: The estimates. They are computed in Python from the marts, and published beside them.
    tables:
      - name: leaderboard
        description: One row per population, component, scope, level and metric, for the newest date.
        columns: &leaderboard
          - &as_of {name: as_of, data_type: date, description: The last day whose sessions entered.}
          - &window_days
            name: window_days
            data_type: integer
            description: How many days entered, up to as_of. NULL means all history.
          - &population {name: population, data_type: varchar, description: live or benchmark.}
          - &component {name: component, data_type: varchar, description: "What is compared: model, or a key of components."}
          - &scope {name: scope, data_type: varchar, description: "The sessions compared: all, or a named subset such as coding. The data dictionary lists the scopes."}
          - &level {name: level, data_type: varchar, description: "The component's value, such as a model's name."}
          - &metric
            name: metric
            data_type: varchar
            description: The metric. overall is the weighted mean of the headline metrics, with the weights in metric_weights.
          - name: n
            data_type: bigint
            description: The level's sessions in which the metric was measured. For overall, in which any of its metrics was.
          - name: n_units
            data_type: bigint
            description: The assigned units (users or sessions) behind n. An estimate needs 30.
          - name: rate
            data_type: double
            description: The raw mean, NULL when n is 0. For overall, lower-is-better rates count as 1 - rate.
          - name: adjusted_rate
            data_type: double
            description: The level's mean had it served all the sessions compared. A rate is kept between 0 and 1. NULL unless status is ok.
          - {name: baseline_rate, data_type: double, description: The same for the baseline.}
          - name: net_improvement
            data_type: double
            description: adjusted_rate against baseline_rate, signed so that positive is good. 0.051 is 5.1 points. NULL unless status is ok.
          - {name: se, data_type: double, description: The standard error of net_improvement.}
          - {name: ci_low, data_type: double, description: The lower end of its confidence interval (95% by default).}
          - {name: ci_high, data_type: double, description: The upper end of its confidence interval.}
          - name: p_value
            data_type: double
            description: Two-sided. p_method says how it was found.
          - &p_adjusted
            name: p_adjusted
            data_type: double
            description: "Adjusted for every level, pair, metric and scope that the run tests. For a live overall, also for being read every night."
          - name: relative_lift
            data_type: double
            description: net_improvement divided by baseline_rate. NULL unless that is above zero.
          - name: headroom_share
            data_type: double
            description: A gain as a share of the room above the baseline, a loss as a share of the room below it. From -1 to 1; NULL for unbounded metrics.
          - {name: rank, data_type: integer, description: The place by net_improvement among levels whose status is ok. 1 is best.}
          - {name: rank_best, data_type: integer, description: One more than the number of levels that are significantly better.}
          - {name: rank_worst, data_type: integer, description: "The worst place that its significant wins allow. On overall, 1 names the leader."}
          - {name: baseline, data_type: varchar, description: "uniform, traffic, others, the name of a level, or the names of a pinned set joined by ' + '."}
          - {name: method, data_type: varchar, description: "The estimator, as estimation.method names it. The data dictionary lists the estimators."}
          - &design {name: design, data_type: varchar, description: "randomized, paired, observational, or before_after where one level followed another."}
          - &status
            name: status
            data_type: varchar
            description: "ok, or why there is no estimate: insufficient_data, no_overlap, no_variance or single_level."
          - name: clustered_by
            data_type: varchar
            description: "What the errors treat as independent: user, project, day, task or session."
          - name: effective_n
            data_type: double
            description: How many equally weighted sessions would give adjusted_rate the same precision.
          - name: bridged_share
            data_type: double
            description: The share of the work that lies in strata where the level has no session, and was filled in through other levels.
          - {name: null_share, data_type: double, description: The share of the level's sessions in which the metric was not measured.}
          - &note {name: note, data_type: varchar, description: "Caveats on the comparison, in plain words. Often NULL."}
          - name: p_method
            data_type: varchar
            description: "How p_value was found: permutation or t. NULL without a p-value."
          - &n_users
            name: n_users
            data_type: bigint
            description: The known users among the row's sessions. 0 if the logs name no user.
          - {name: adjusted_for, data_type: varchar, description: "What the comparison holds equal, as a list in plain words."}
          - name: overall_version
            data_type: integer
            description: "The definition of overall. In 1, the absence of trouble earned credit; in 2, only evidence does. Do not compare overall across them."
          - &significant {name: significant, data_type: boolean, description: "Whether p_adjusted is at most alpha. Reports mark only these differences."}
          - name: leader_veto
            data_type: varchar
            description: Why a level that beats every other is still not ranked first for certain. Usually NULL.
          - name: corrected_by
            data_type: varchar
            description: "How the estimate allows for the classifier's errors: reviews, length, or NULL for not at all. rate is never corrected."
          - name: comparison
            data_type: varchar
            description: "Without randomisation, who was compared with whom, such as 'within each person and project' or 'between people'."
          - name: missed_work
            data_type: varchar
            description: The kinds of work that the level did next to none of. Its estimate says nothing of them. Usually NULL.
          - name: next_step
            data_type: varchar
            description: "On overall, what it would take to rank the level or to settle its lead: more sessions, or an experiment."
      - name: leaderboard_history
        description: The leaderboard of every date and window that has been run.
        columns: *leaderboard
      - name: stratum_effects
        description: One row per stratum, level and metric with a measured session. Descriptive and untested.
        columns:
          - *as_of
          - *window_days
          - *population
          - *component
          - *scope
          - {name: stratum, data_type: varchar, description: "The stratum, as in sessions."}
          - *level
          - {name: metric, data_type: varchar, description: The metric.}
          - {name: n, data_type: bigint, description: The level's measured sessions in the stratum.}
          - {name: stratum_share, data_type: double, description: The stratum's share of the population's sessions.}
          - {name: rate, data_type: double, description: The level's raw mean in the stratum.}
          - {name: baseline_rate, data_type: double, description: The plain average of the rates of the levels in the stratum.}
          - name: net_improvement
            data_type: double
            description: rate against baseline_rate, signed so that positive is good. NULL when the level is alone in the stratum.
          - *n_users
      - name: permutation_nulls
        description: Histograms of the studentised net improvement when levels make no difference. One row per level, metric and bin.
        columns:
          - *as_of
          - *window_days
          - *population
          - *component
          - *scope
          - *level
          - *metric
          - {name: bin_low, data_type: double, description: The bin's lower edge. The first bin also holds what lies below it.}
          - {name: bin_high, data_type: double, description: The bin's upper edge. The last bin also holds what lies above it.}
          - {name: draws, data_type: bigint, description: The permutations that fell in the bin.}
          - {name: observed, data_type: double, description: "The statistic of the real data, on the same scale. Positive is good."}
      - name: metric_weights
        description: >
          The weights that were used. For overall, one row per comparison and metric that entered it. For
          net_effect, one row per comparison, task category and signal type.
        columns:
          - *as_of
          - *window_days
          - *population
          - *component
          - *scope
          - {name: metric, data_type: varchar, description: "The metric in overall, or the signal type in net_effect."}
          - name: weight
            data_type: double
            description: "In overall, its share, from the weights per category and the mix of sessions; the shares sum to 1. In net_effect, what one signal counts."
          - {name: score, data_type: varchar, description: "What the weight is part of: overall or net_effect."}
          - name: task_category
            data_type: varchar
            description: "The sessions that a weight of net_effect applies to: coding, work, chat or unknown. NULL for overall."
          - {name: source, data_type: varchar, description: "default (the seeds), config or learned."}
      - name: comparisons
        description: >
          One row per ordered pair of levels and metric, where both levels have an estimate. Each pair appears
          both ways round.
        columns:
          - *as_of
          - *window_days
          - *population
          - *component
          - *scope
          - *level
          - {name: other, data_type: varchar, description: The level that it is compared with.}
          - *metric
          - name: net_improvement
            data_type: double
            description: "level against other, signed so that positive means level is better. NULL unless status is ok."
          - {name: se, data_type: double, description: The standard error of net_improvement.}
          - {name: ci_low, data_type: double, description: The lower end of its confidence interval.}
          - {name: ci_high, data_type: double, description: The upper end of its confidence interval.}
          - {name: p_value, data_type: double, description: "Two-sided, from the t distribution."}
          - *p_adjusted
          - {name: same_family, data_type: boolean, description: Whether both are models of one family.}
          - name: is_successor
            data_type: boolean
            description: "Whether level is the next version after other, among the versions of their family that have an estimate."
          - *design
          - *status
          - *significant
      - name: signal_tensor
        description: >
          One row per level, task category and metric: the leaderboards of coding, work and chat, side by side.
        columns:
          - *as_of
          - *window_days
          - *population
          - *component
          - *level
          - {name: task_category, data_type: varchar, description: "coding, work or chat."}
          - *metric
          - name: n
            data_type: bigint
            description: The level's sessions of this category in which the metric was measured.
          - *n_users
          - {name: rate, data_type: double, description: The raw mean. NULL when n is 0.}
          - name: adjusted_rate
            data_type: double
            description: The level's mean had it served all the category's sessions.
          - name: net_improvement
            data_type: double
            description: "Against the category's baseline, signed so that positive is good. NULL unless status is ok."
          - {name: se, data_type: double, description: The standard error of net_improvement.}
          - {name: ci_low, data_type: double, description: The lower end of its confidence interval.}
          - {name: ci_high, data_type: double, description: The upper end of its confidence interval.}
          - {name: rank, data_type: integer, description: The place among the levels whose status is ok. 1 is best.}
          - *status
      - name: turn_effects
        description: >
          Who does best from here. One row per model and outcome of a reply, which credits each model in a
          session that used several. It differs from the session effect in leaderboard, and is never randomised.
        columns:
          - *as_of
          - *window_days
          - *population
          - *component
          - *scope
          - *level
          - name: metric
            data_type: varchar
            description: "The outcome of a reply: confirmation, praise, correction, complaint or shell_reliability."
          - {name: n, data_type: bigint, description: The model's replies for which the outcome was measured.}
          - {name: n_sessions, data_type: bigint, description: The sessions that the model replied in.}
          - {name: n_shared_sessions, data_type: bigint, description: Those of them in which another model replied too.}
          - *n_users
          - {name: p_actual, data_type: double, description: The weighted mean outcome of the model's replies that were compared.}
          - name: p_expected
            data_type: double
            description: What the plain average of the models gets from the same states. NULL unless status is ok.
          - name: net_improvement
            data_type: double
            description: "p_actual against p_expected, signed so that positive is good."
          - {name: se, data_type: double, description: The standard error of net_improvement.}
          - {name: ci_low, data_type: double, description: The lower end of its confidence interval.}
          - {name: ci_high, data_type: double, description: The upper end of its confidence interval.}
          - {name: p_value, data_type: double, description: "Two-sided, from the t distribution."}
          - {name: p_adjusted, data_type: double, description: "p_value adjusted for testing every model, by Bonferroni."}
          - name: headroom_share
            data_type: double
            description: "A gain as a share of the room above p_expected, a loss as a share of the room below it. From -1 to 1."
          - name: overlap_share
            data_type: double
            description: The share of the model's replies made in a state that another model also met. Only these are compared.
          - name: clustered_by
            data_type: varchar
            description: "What the errors treat as independent: user, task or session."
          - *status
      - name: method_comparison
        description: >
          The same sessions under each estimator. One row per level, primary metric and method, for the scope
          all.
        columns:
          - *as_of
          - *window_days
          - *population
          - *component
          - *scope
          - *level
          - *metric
          - {name: method, data_type: varchar, description: "raw (no adjustment), or the name of an estimator."}
          - {name: n, data_type: bigint, description: The level's measured sessions that entered.}
          - name: net_improvement
            data_type: double
            description: "Against the baseline, signed so that positive is good. NULL unless status is ok."
          - {name: se, data_type: double, description: The standard error of net_improvement.}
          - {name: ci_low, data_type: double, description: The lower end of its confidence interval.}
          - {name: ci_high, data_type: double, description: The upper end of its confidence interval.}
          - *status
          - name: sample_share
            data_type: double
            description: "The share of the sessions that all the methods were given. Below 1, they are a seeded sample."
          - *note
      - name: population_agreement
        description: >
          Live against benchmark results. One row per level and metric with an estimate in both, where at least
          two levels have. Both sides are measured from the plain average of those shared levels.
        columns:
          - *as_of
          - *window_days
          - *component
          - *scope
          - *level
          - *metric
          - {name: live_improvement, data_type: double, description: The net improvement in live sessions.}
          - {name: benchmark_improvement, data_type: double, description: The net improvement in benchmark sessions.}
          - {name: gap, data_type: double, description: live_improvement minus benchmark_improvement.}
          - {name: gap_low, data_type: double, description: The lower end of its confidence interval.}
          - {name: gap_high, data_type: double, description: The upper end of its confidence interval.}
          - {name: agrees, data_type: boolean, description: Whether that interval holds zero.}
          - {name: shared_levels, data_type: bigint, description: The levels with an estimate in both populations.}
          - name: concordance
            data_type: double
            description: The share of pairs of shared levels that both populations put in the same order. A tie counts a half.
      - name: balance
        description: >
          How alike the levels' work is. One row per level and trait known before the model acted. With a trait
          such as task_category=coding, level_mean is the level's mix of tasks.
        columns:
          - *as_of
          - *window_days
          - *population
          - *component
          - *scope
          - *level
          - name: covariate
            data_type: varchar
            description: "A number such as complexity_score, or name=value for the share of sessions with that value."
          - {name: level_mean, data_type: double, description: The mean in the level's sessions.}
          - {name: pool_mean, data_type: double, description: The mean in all the sessions.}
          - name: raw_difference
            data_type: double
            description: "level_mean minus pool_mean, in standard deviations of the pool."
          - name: adjusted_difference
            data_type: double
            description: "The same inside strata, with the weights of the estimate and before any regression. NULL if the level shares no stratum."
          - name: flagged
            data_type: boolean
            description: "Whether adjusted_difference is beyond 0.1, and beyond what chance explains."
      - name: overlap
        description: >
          How much common ground each level has with the others. One row per level.
        columns:
          - *as_of
          - *window_days
          - *population
          - *component
          - *scope
          - *level
          - {name: n, data_type: bigint, description: The level's sessions.}
          - *n_users
          - {name: strata, data_type: bigint, description: The strata that it has sessions in.}
          - {name: shared_strata, data_type: bigint, description: Those in which another level has sessions too.}
          - name: overlap_share
            data_type: double
            description: The share of the level's sessions that lie in shared strata.
          - name: bridged_share
            data_type: double
            description: The share of all the work that lies in strata where the level has no session.
          - name: effective_n
            data_type: double
            description: How many equally weighted sessions its weighted ones are worth.
          - {name: min_propensity, data_type: double, description: Its smallest logged propensity. NULL if none is logged.}
          - name: capped_share
            data_type: double
            description: The share of its sessions whose weight the cap on a user lowered.
          - name: top_user_share
            data_type: double
            description: "Its heaviest user's share of its weight, after the cap. NULL if the logs name no user."
      - name: signal_coverage
        description: >
          What each level's logs cannot show. One row per level and metric, and one for unknown_calls.
        columns:
          - *as_of
          - *window_days
          - *population
          - *component
          - *scope
          - *level
          - name: metric
            data_type: varchar
            description: "The metric, or unknown_calls for tool calls whose outcome is unknown."
          - {name: n, data_type: bigint, description: "The level's sessions. For unknown_calls, its calls."}
          - name: missing_share
            data_type: double
            description: "The share of them in which the metric is NULL, or the outcome is unknown."
          - name: others_share
            data_type: double
            description: The same for the other levels together. NULL if there are none.
          - name: flagged
            data_type: boolean
            description: "Whether the two differ by more than 10 points, and by more than chance explains."
      - name: sensitivity
        description: >
          How strong a hidden confounder would have to be to undo an observational result. One row per level and
          rate with an estimate.
        columns:
          - *as_of
          - *window_days
          - *population
          - *component
          - *scope
          - *level
          - *metric
          - name: risk_ratio
            data_type: double
            description: "adjusted_rate over baseline_rate, or its inverse, whichever is at least 1."
          - name: e_value
            data_type: double
            description: The risk ratio that a hidden trait would need with both the level and the outcome to explain the whole estimate.
          - name: e_value_interval
            data_type: double
            description: "The same, to bring the interval to zero. 1 if it holds zero already."
      - name: adherence
        description: >
          Whether assignments were kept. One row per experiment and arm. Every session is analysed as assigned.
        columns:
          - *as_of
          - *window_days
          - *population
          - *component
          - {name: experiment, data_type: varchar, description: The experiment's name. NULL if the log gives none.}
          - *level
          - {name: n, data_type: bigint, description: The sessions assigned to the arm.}
          - *n_users
          - name: switched
            data_type: bigint
            description: Those in which another model answered at some point. NULL for other components.
          - {name: switched_share, data_type: double, description: switched divided by n.}
          - name: conflicting_users
            data_type: bigint
            description: Users assigned to this arm who also hold another arm of the experiment under the same traffic split.
      - name: length_breakdown
        description: >
          Raw rates by the length of the session, for the scope all. Descriptive only: a model causes the
          length, so these rows do not compare like with like.
        columns:
          - *as_of
          - *window_days
          - *population
          - *component
          - *scope
          - *level
          - {name: session_length, data_type: varchar, description: "Human turns: 1, 2-3, 4-10 or 11+."}
          - {name: metric, data_type: varchar, description: The metric.}
          - {name: n, data_type: bigint, description: The measured sessions.}
          - *n_users
          - {name: rate, data_type: double, description: Their raw mean.}
          - *note
      - name: kind_effects
        description: >
          overall inside each kind of task, for the scope all, under the leaderboard's design and against the plain
          average of the levels. The intervals are not adjusted for one another. Empty where users were assigned.
        columns:
          - *as_of
          - *window_days
          - *population
          - *component
          - *scope
          - {name: task_kind, data_type: varchar, description: "The kind of task, as in sessions."}
          - *level
          - {name: n, data_type: bigint, description: The level's sessions of this kind that were compared.}
          - *n_users
          - {name: rate, data_type: double, description: Their raw score.}
          - {name: net_improvement, data_type: double, description: The level against the average. NULL unless status is ok.}
          - {name: ci_low, data_type: double, description: The lower end of its confidence interval.}
          - {name: ci_high, data_type: double, description: The upper end of its confidence interval.}
          - *status
      - name: explanations
        description: >
          The figures of netlift why, for each model against the version before it and against first place. Of the
          possible causes, only those that stand out from chance have a row.
        columns:
          - *as_of
          - *window_days
          - *population
          - *component
          - *scope
          - {name: level, data_type: varchar, description: The candidate.}
          - {name: other, data_type: varchar, description: The baseline.}
          - {name: place, data_type: integer, description: "The row's place in the pair's explanation, from 1."}
          - {name: part, data_type: varchar, description: "overall, metric, cause or per_success."}
          - {name: measure, data_type: varchar, description: "The metric. For a cause: overall, program or error."}
          - name: name
            data_type: varchar
            description: "The program (NULL unless well known), the class of error, or the metric that counts as success."
          - name: split_by
            data_type: varchar
            description: "For a cause in part of the work: task_kind, task_category, task_type or project."
          - {name: subset, data_type: varchar, description: "That part. NULL for a project or a declared type, whose names are private."}
          - name: effect
            data_type: double
            description: "Positive favours level. For a metric, its contribution to overall. For per_success, the share saved."
          - {name: ci_low, data_type: double, description: The lower end of its interval. Those of causes hold together.}
          - {name: ci_high, data_type: double, description: The upper end.}
          - name: significant
            data_type: boolean
            description: "Whether it stands out from chance. NULL for a metric, and for a saving that missing amounts could explain."
          - {name: baseline_value, data_type: double, description: "The adjusted share of sessions with the failure, or amount for each success."}
          - {name: candidate_value, data_type: double, description: The same for level.}
          - {name: baseline_coverage, data_type: double, description: "The share of sessions that ran the program or the error's main programs, or whose amount is whole."}
          - {name: candidate_coverage, data_type: double, description: The same for level.}
          - {name: share, data_type: double, description: "A metric's weight, or a cause's share of the work."}
          - {name: tests, data_type: integer, description: "For overall, the number of possible causes that were tested."}
          - {name: n, data_type: bigint, description: "The fewest sessions behind it: of either model, or with the failure."}
          - {name: n_users, data_type: bigint, description: The fewest users likewise. 0 if the logs name none.}
          - {name: note, data_type: varchar, description: "For overall, the self-check or missed work that forbids choosing on it."}
      - name: self_checks
        description: >
          Checks of overall where nobody randomised, one row for each. A failed one keeps a leader from being named.
          A scope narrower than all is checked only if it could have one.
        columns:
          - *as_of
          - *window_days
          - *population
          - *component
          - *scope
          - name: kind
            data_type: varchar
            description: placebo compares two halves of one level. leave_out repeats the first level's lead without one person or project.
          - {name: split_by, data_type: varchar, description: "person, project or, for a placebo, date."}
          - {name: level, data_type: varchar, description: "The level that was split, or the one that is first."}
          - {name: other, data_type: varchar, description: "For leave_out, the rival: one against which the lead is lost, or else the closest."}
          - {name: size_rank, data_type: integer, description: "For leave_out, who was left out: 1 is the largest person or project."}
          - {name: n, data_type: bigint, description: The sessions that the check was given.}
          - {name: effect, data_type: double, description: "The gap between the halves, or level minus other. NULL where there was no estimate."}
          - {name: ci_low, data_type: double, description: The lower end of its confidence interval.}
          - {name: ci_high, data_type: double, description: The upper end of its confidence interval.}
          - {name: p_value, data_type: double, description: "Two-sided, from the t distribution."}
          - {name: full_effect, data_type: double, description: "For leave_out, level minus other with nobody left out."}
          - {name: status, data_type: varchar, description: "passed, failed, or not_tested if what it had could not be compared."}

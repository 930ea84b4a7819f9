"""One comparison, for a leaderboard or a verdict: its sessions, design, weights and covariates."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from netlift.config.estimation import Estimation
from netlift.inference import Comparison, Question, compare
from netlift.inference.arrays import mean_by
from netlift.inference.estimators import find_estimator
from netlift.studies.components import column_of, component_names
from netlift.studies.cuped import history_covariates
from netlift.studies.design import Design, live_design, paired_design
from netlift.studies.grading import uneven_grading
from netlift.studies.label_errors.choice import correct_labels
from netlift.studies.metric_weights import (
    Scoring,
    Weight,
    overall_weights,
    reweigh_net_effect,
    signal_weights,
)
from netlift.studies.observational.design import UNRANDOMIZED, observational_design, without_switch
from netlift.studies.randomized import enrol, phase_weights, unit_share
from netlift.studies.session_weights import decay, user_cap_weights
from netlift.warehouse.analysis import FEATURE, Metric, Window
from netlift.warehouse.scopes import ALL, Scope

_SCORE = "complexity_score"
_SESSIONS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Study:
    """The sessions, the specification of their comparison, and the notes that go with its result."""

    frame: pl.DataFrame  # the sessions that enter the estimate, with outcomes corrected for wrong labels
    sessions: pl.DataFrame  # those too that the design leaves out, for raw counts and rates
    question: Question
    metrics: tuple[Metric, ...]
    design: str
    clustered_by: str
    held_equal: tuple[str, ...]
    notes: tuple[str, ...]
    features: tuple[str, ...]  # further covariates, for the flexible estimators
    overall_weights: Mapping[str, Weight]
    signal_weights: pl.DataFrame
    comparison: str | None = None
    missed_work: Mapping[str, str] = field(default_factory=dict)
    corrected_by: Mapping[str, str] = field(default_factory=dict)  # by outcome: reviews or length
    uneven_grading: float = 0
    eras: Mapping[str, int] = field(default_factory=dict)

    def between(self, level: str, other: str) -> "Study":
        """Named as it bears on one pair: no switch lies between two levels that ran side by side."""
        if level not in self.eras or self.eras[level] != self.eras.get(other):
            return self
        return replace(self, design="observational", comparison=without_switch(self.comparison or ""))


def in_scope(population: str, component: str, scope: Scope) -> pl.Expr:
    has_level = pl.col(column_of(component)).is_not_null()
    return pl.col("population").eq_missing(population) & has_level & pl.col(scope.column)


def plan_study(
    window: Window,
    population: str,
    component: str,
    scope: Scope,
    scoring: Scoring,
    settings: Estimation,
    *,
    levels: Collection[str] = (),
) -> Study:
    """Any `levels` are the only ones whose contrasts will be read."""
    chosen = in_scope(population, component, scope)
    sessions, earlier = (
        each.filter(chosen).with_columns(level=column_of(component))
        for each in (window.sessions, window.earlier)
    )
    others = [name for name in component_names(sessions, settings.components) if name != component]
    if population == "benchmark":
        design = paired_design(sessions, component, others)
        frame = design.frame.with_columns(cap=1.0, decay=1.0)
    else:
        enrolment = enrol(window, component)
        followed = earlier.join(enrolment.filter("is_user", "is_followed"), on="position", how="semi")
        if len(followed):
            sessions = pl.concat([sessions, followed]).sort("position")
        design = live_design(sessions, enrolment, component, others)
        if design.name in UNRANDOMIZED:
            design = observational_design(design)
        frame = _with_weights(design.frame, window, settings)
    signals = signal_weights(frame, window, scoring)
    frame, sessions = (reweigh_net_effect(each, window, signals) for each in (frame, sessions))
    uneven = uneven_grading(frame, design.strata[0])
    overall = overall_weights(frame, scoring, uneven)

    history = []
    if settings.cuped:
        history = history_covariates(
            frame, window.history, [m for m in window.metrics if overall[m.name].value]
        )
    numeric = _pre_treatment_covariates(frame, design.strata[0]) if design.name in UNRANDOMIZED else []
    score = [covariate.name for covariate in numeric if covariate.name == _SCORE]
    features = tuple(covariate.name for covariate in numeric if covariate.name != _SCORE)
    frame = frame.with_columns(
        *history,
        *(covariate.alias(f"filled:{covariate.name}") for covariate in numeric),
        weight=pl.col("cap") * pl.col("decay"),
    )
    correction = correct_labels(frame, window, signals, levels, side_by_side=design.timeline is None)
    frame = frame.with_columns(correction.columns)
    flexible = features if find_estimator(settings.method).flexible else ()
    question = Question(
        outcomes=tuple(metric.column for metric in window.metrics),
        treatment="level",
        strata=(*design.strata, *_periods(frame, design.name)),
        fixed_effects=design.fixed_effects,
        timeline=design.timeline,
        cluster="cluster",
        propensity="propensity" if frame["logged_propensity"].is_not_null().any() else None,
        unit="assignee" if design.name == "randomized" or frame["by_user"].any() else None,
        weight="weight",
        covariates=(
            *design.covariates,
            *(column.name for column in history),
            *(f"filled:{name}" for name in (*score, *flexible)),
        ),
        method=settings.method,
        permutations=settings.permutations,
        alpha=settings.alpha,
        seed=settings.seed,
        overall={metric.column: metric.direction * overall[metric.name].value for metric in window.metrics},
        spans={metric.column: metric.span for metric in window.metrics if metric.span != 1},
        added_variance=correction.variance,
    )
    question, baseline_notes = _with_baseline(frame, question, settings.baseline)
    held_equal = (
        *design.held_equal,
        *(["complexity score"] if score else []),
        *(name.removeprefix(FEATURE) for name in flexible),
        *(["users' earlier sessions"] if history else []),
    )
    notes = (*design.notes, *_scope_notes(design, scope), *baseline_notes, *correction.notes)
    if uneven:
        counts = "for less" if uneven < 1 else "for nothing"
        notes += (f"The levels record outcomes unequally often, so these count {counts} in overall.",)
    filled = tuple(f"filled:{name}" for name in features)
    return Study(
        frame,
        sessions,
        question,
        window.metrics,
        design.name,
        design.clustered_by,
        held_equal,
        notes,
        filled,
        overall,
        signals,
        design.comparison,
        design.missed_work,
        {column.name: str(correction.source) for column in correction.columns},
        uneven,
        design.eras,
    )


def at_once(sessions: int) -> int:
    """How many comparisons of this many sessions may be in memory together."""
    return _SESSIONS_AT_ONCE // max(sessions, 1)


def estimate_study(study: Study) -> Comparison:
    """The estimate behind a leaderboard, with the fits that verdicts and explanations read."""
    return compare(study.frame, study.question)


def _with_weights(frame: pl.DataFrame, window: Window, settings: Estimation) -> pl.DataFrame:
    """Adds `cap`, which limits a user's weight, and `decay`, which follows from the session's time."""
    unassigned = frame.select(pl.when(~pl.col("is_user")).then("user")).to_series()
    return frame.with_columns(
        cap=unit_share() * user_cap_weights(unassigned, settings.user_cap),
        decay=decay(window.as_of, settings.half_life_days) * phase_weights(frame),
    )


def _periods(frame: pl.DataFrame, design: str) -> tuple[str, ...]:
    """Columns that split no stratum. They show when a level was on offer, if thin strata must be pooled."""
    if design != "randomized" or frame["logged_propensity"].n_unique() < 2:
        return ()
    return ("experiment", "split", *(() if frame["by_user"].any() else ("week",)))


def _pre_treatment_covariates(frame: pl.DataFrame, stratum: str) -> list[pl.Series]:
    """Numeric covariates that vary inside cells. A missing value takes its stratum's mean."""
    block = frame[stratum].cast(pl.Int64).to_numpy()
    numeric = []
    for name in (_SCORE, *(name for name in frame.columns if name.startswith(FEATURE))):
        values = frame.select(pl.when(~pl.col("by_user")).then(pl.col(name))).to_series().to_numpy()
        known = ~np.isnan(values)
        means = mean_by(block, np.where(known, values, 0), known.astype(np.float64))
        covariate = pl.Series(name, np.where(known, values, means[block]))
        cells = frame.select(stratum, "level", x=covariate).group_by(stratum, "level")
        if (cells.agg(pl.col("x").max() - pl.col("x").min())["x"] > 1e-6).any():
            numeric.append(covariate)
    return numeric


def _scope_notes(design: Design, scope: Scope) -> list[str]:
    if scope != ALL and not scope.selects_models and design.frame["by_user"].any():
        return [
            "Users were assigned, and what they ask for can depend on their arm. "
            "Only the scope all is free of that selection."
        ]
    return []


def _with_baseline(
    frame: pl.DataFrame, question: Question, baseline: str | tuple[str, ...]
) -> tuple[Question, list[str]]:
    """Keeps the named levels that can be compared here. With none, the average takes their place."""
    asked = replace(
        question, baseline=baseline if isinstance(baseline, str) else tuple(sorted(set(baseline)))
    )
    if not asked.baseline_levels:
        return asked, []
    # With a constant outcome, exactly the comparable levels get the status no_variance.
    probe = replace(
        question, outcomes=("probe",), covariates=(), method="stratified", permutations=0, overall={}
    )
    statuses = dict(compare(frame.with_columns(probe=0.0), probe).effects.select("level", "status").rows())
    usable = tuple(name for name in asked.baseline_levels if statuses.get(name) == "no_variance")
    if usable == asked.baseline_levels:
        return asked, []
    reasons = " ".join(
        f"The baseline {name} {'cannot be compared' if name in statuses else 'has no session'} here."
        for name in asked.baseline_levels
        if name not in usable
    )
    instead = (
        f"It is {' + '.join(usable)} instead." if usable else "The average of the levels is used instead."
    )
    return replace(question, baseline=usable or "uniform"), [f"{reasons} {instead}"]

"""The weights in overall and net_effect: from the seeds, learned from an outcome, or set in the config."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import optimize

from netlift.config.estimation import Weights
from netlift.errors import UsageError
from netlift.inference.arrays import Floats, mean_by
from netlift.inference.question import MIN_UNITS
from netlift.warehouse.analysis import Metric, SignalType, Window
from netlift.warehouse.scopes import CATEGORIES

NET_EFFECT = "net_effect"
# Raise it when the default metrics of overall change, so that no report compares scores across the change.
OVERALL_VERSION = 2
_SOURCES = ("default", "config", "learned")
_LEAST_TO_LEARN = 200
# A predictor is used only if it varies in this many sessions.
_LEAST_VARYING = 20
# Below this share of its sessions, a level's logs count as unable to show a signal.
_LEAST_COVERAGE = 0.1
# The metric that is NULL when a source cannot show signals of an origin.
_COVERAGE_METRICS = {"feedback": "confirmation", "environment": "shell_error_count"}
# The parts of overall that hold the recorded outcome, or the evidence that stands in for it.
# The first is that result, and each of the others is the result over a penalty.
RESULT_PARTS = ("result_credit", "correction_credit", "complaint_credit", "shell_credit")
# Those would predict the outcome from itself, so each part learns its weight from the plain signal behind it.
_SIGNAL_BEHIND = {
    "correction_credit": "correction",
    "complaint_credit": "complaint",
    "shell_credit": "shell_reliability",
    "confirmation_credit": "confirmation",
    "praise_credit": "praise",
}


@dataclass(frozen=True)
class Weight:
    value: float
    source: str = "default"


ByCategory = Mapping[str, Mapping[str, Weight]]


@dataclass(frozen=True)
class Scoring:
    """Per category, the weights of the metrics in overall and of the signal types in net_effect."""

    overall: ByCategory
    net_effect: ByCategory
    # The workspace's own metrics.
    own: tuple[str, ...] = ()


def choose_weights(window: Window, sessions: pl.DataFrame, settings: Weights) -> Scoring:
    """`sessions` are one population's."""
    metrics = {metric.name: metric for metric in window.metrics}
    kinds = {kind.name: kind for kind in window.signal_types if kind.polarity}
    _check("learn_from", [settings.learn_from] if settings.learn_from else [], list(metrics))
    overall, net_effect = {}, {}
    for place, category in enumerate(CATEGORIES):
        scored = {name: Weight(metric.weights[place]) for name, metric in metrics.items()}
        signals = {name: Weight(kind.weight) for name, kind in kinds.items()}
        if settings.learn_from:
            outcome = metrics[settings.learn_from]
            own = sessions.filter(task_category=category).drop_nulls(outcome.column)
            behind = {name: metrics.get(_SIGNAL_BEHIND.get(name, name)) for name in metrics}
            headline = {
                name: _oriented(signal) / signal.span
                for name, signal in behind.items()
                if scored[name].value and signal and signal.name not in (outcome.name, "result_credit")
            }
            shown = {
                name: pl.when(_is_observable(kind, metrics)).then(kind.column) for name, kind in kinds.items()
            }
            scored |= _learn(own, _oriented(outcome), headline, scored)
            signals |= _learn(own, _oriented(outcome), shown, signals)
        for score, weights, named in (
            ("overall", scored, settings.overall),
            (NET_EFFECT, signals, settings.net_effect),
        ):
            chosen = next((values for key, values in named.items() if key == category), {})
            _check(f"{score}.{category}", list(chosen), list(weights))
            weights |= {name: Weight(value, "config") for name, value in chosen.items()}
        overall[category], net_effect[category] = scored, signals
    return Scoring(overall, net_effect, tuple(m.name for m in window.metrics if m.origin != "built_in"))


def category_mix(sessions: pl.DataFrame) -> tuple[float, ...]:
    """The sessions of each of CATEGORIES. Those of no known category are shared out equally."""
    known = [int((sessions["task_category"] == category).sum()) for category in CATEGORIES]
    return tuple(count + (len(sessions) - sum(known)) / len(known) for count in known)


def overall_weights(sessions: pl.DataFrame, scoring: Scoring, uneven: float = 0) -> dict[str, Weight]:
    """The categories' weights, averaged over the sessions, which have a `level`.

    Credit that only some levels' logs can show would rank the logs and not the levels. Its weight goes to
    what they all show. `uneven` comes from `uneven_grading`, and is the share of the result that goes.
    """
    weights = _weighted_average(scoring.overall, dict(zip(CATEGORIES, category_mix(sessions), strict=True)))
    weights = _move(weights, [name for name in scoring.own if _coverage(sessions, name).is_unequal], None)
    outcome, feedback, calls, errors = (
        _coverage(sessions, name)
        for name in ("task_success", "confirmation_credit", "verified", "shell_error_count")
    )
    if outcome.is_rare and (calls.is_unequal or feedback.is_unequal):
        uneven = 1
    shown = None if calls.is_unequal else "verified" if feedback.is_unequal else "evidence"
    weights = _move(weights, RESULT_PARTS, shown, uneven)
    unshown = ["correction_credit", "complaint_credit"] * feedback.is_unequal
    return _move(weights, unshown + ["shell_credit"] * errors.is_unequal, "result_credit")


def signal_weights(sessions: pl.DataFrame, window: Window, scoring: Scoring) -> pl.DataFrame:
    """Rows of task_category, metric (a signal type), weight and source. `sessions` have a `level`.

    A type that some level's logs cannot show weighs nothing, or that level would look free of it.
    """
    metrics = {metric.name: metric for metric in window.metrics}
    rows = []
    if NET_EFFECT in metrics:
        measured = sessions.drop_nulls(metrics[NET_EFFECT].column)
        kinds = [kind for kind in window.signal_types if kind.polarity]
        shown = measured.group_by("level").agg(
            _is_observable(kind, metrics).mean().alias(kind.column) for kind in kinds
        )
        hidden = {kind.name for kind in kinds if (shown[kind.column] < _LEAST_COVERAGE).any()}
        unknown = _weighted_average(scoring.net_effect, dict.fromkeys(CATEGORIES, 1.0))
        for category in measured["task_category"].fill_null("unknown").unique().sort():
            for name, weight in scoring.net_effect.get(category, unknown).items():
                rows.append((category, name, 0.0 if name in hidden else weight.value, weight.source))
    schema = {"task_category": pl.String, "metric": pl.String, "weight": pl.Float64, "source": pl.String}
    return pl.DataFrame(rows, schema=schema, orient="row")


def reweigh_net_effect(sessions: pl.DataFrame, window: Window, weights: pl.DataFrame) -> pl.DataFrame:
    """Moves net_effect from the seed's weights, with which dbt computed it, to these."""
    metrics = {metric.name: metric for metric in window.metrics}
    kinds = {kind.name: kind for kind in window.signal_types}
    changes = [
        (weight - kinds[name].weight)
        * pl.col(kinds[name].column)
        * ((pl.col("task_category").fill_null("unknown") == category) & _counted(kinds[name], metrics))
        for category, name, weight, _ in weights.rows()
        if abs(weight - kinds[name].weight) > 1e-12
    ]
    if not changes:
        return sessions
    return sessions.with_columns(sum(changes, pl.col(metrics[NET_EFFECT].column)).round(9))


@dataclass(frozen=True)
class _Coverage:
    is_rare: bool  # some level's logs hardly show the metric
    is_unequal: bool  # and another's mostly do


def _coverage(sessions: pl.DataFrame, metric: str) -> _Coverage:
    if (column := f"metric:{metric}") not in sessions.columns:
        return _Coverage(is_rare=True, is_unequal=False)
    levels = sessions.group_by("level").agg(share=pl.col(column).is_not_null().mean(), size=pl.len())
    shares = levels.filter(pl.col("size") >= MIN_UNITS)["share"]
    is_rare = bool((shares < _LEAST_COVERAGE).any())
    return _Coverage(is_rare, is_rare and bool((shares > 0.5).any()))


def _move(
    weights: dict[str, Weight], names: Sequence[str], to: str | None, share: float = 1
) -> dict[str, Weight]:
    moved = {name: weights[name] for name in names if name in weights}
    weights = weights | {name: Weight((1 - share) * old.value, old.source) for name, old in moved.items()}
    if to and to in weights:
        total = weights[to].value + share * sum(weight.value for weight in moved.values())
        weights[to] = Weight(total, weights[to].source)
    return weights


def _is_observable(kind: SignalType, metrics: Mapping[str, Metric]) -> pl.Expr:
    coverage = metrics.get(_COVERAGE_METRICS.get(kind.origin, kind.name))
    return pl.col(coverage.column if coverage else kind.column).is_not_null()


def _counted(kind: SignalType, metrics: Mapping[str, Metric]) -> pl.Expr:
    """dbt leaves out the feedback of a session whose words it cannot read."""
    return _is_observable(kind, metrics) if kind.origin == "feedback" else pl.lit(True)


def _oriented(metric: Metric) -> pl.Expr:
    return metric.direction * pl.col(metric.column)


def _weighted_average(weights: ByCategory, mix: Mapping[str, float]) -> dict[str, Weight]:
    present = [category for category in CATEGORIES if mix[category]]
    total = sum(mix.values())
    return {
        name: Weight(
            sum(mix[category] * weights[category][name].value for category in present) / total,
            max((weights[category][name].source for category in present), key=_SOURCES.index),
        )
        for name in weights[CATEGORIES[0]]
    }


def _learn(
    sessions: pl.DataFrame, outcome: pl.Expr, predictors: Mapping[str, pl.Expr], before: Mapping[str, Weight]
) -> dict[str, Weight]:
    """Non-negative least squares inside each model and stratum, so that no gap between models can enter.

    The predictors that vary share the total weight that they had before. Empty with too little data.
    """
    if len(sessions) < _LEAST_TO_LEARN:
        return {}
    y = _within_cells(sessions, outcome)
    columns = {name: _within_cells(sessions, each) for name, each in predictors.items()}
    columns = {name: x for name, x in columns.items() if np.count_nonzero(np.abs(x) > 1e-9) >= _LEAST_VARYING}
    if not columns:
        return {}
    x = np.column_stack(list(columns.values()))
    slopes, error = optimize.nnls(x, y)
    # Slopes fitted to chance variation would be scaled up to full size. BIC rejects them.
    if error**2 >= (y @ y) * (1 - len(columns) * np.log(len(y)) / len(y)):
        return {}
    total = sum(before[name].value for name in columns)
    shares = slopes / slopes.sum()
    return {
        name: Weight(round(float(total * share), 6), "learned")
        for name, share in zip(columns, shares, strict=True)
    }


def _within_cells(sessions: pl.DataFrame, values: pl.Expr) -> Floats:
    """Distances from the mean of the session's model and stratum. 0 where it was not measured."""
    cell = (
        sessions.select(pl.col("position").min().over("model", "stratum"))
        .to_series()
        .cast(pl.Int64)
        .to_numpy()
    )
    x = sessions.select(values.cast(pl.Float64)).to_series().to_numpy()
    known = ~np.isnan(x)
    return np.where(known, x - mean_by(cell, np.where(known, x, 0), known.astype(np.float64))[cell], 0)


def _check(key: str, names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            nearest = "".join(difflib.get_close_matches(name.lower(), known, n=1, cutoff=0))
            raise UsageError(
                f"estimation.weights.{key} names '{name}', which is unknown. Did you mean '{nearest}'?"
            )

"""Running a comparison: each metric's fit, their weighted sum `overall`, and the permutation test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import polars as pl

from netlift.inference.arrays import Flags, Floats, Singles
from netlift.inference.contrasts import Effects, Term, baseline_weights, contrast_levels
from netlift.inference.estimators import find_estimator, stratified
from netlift.inference.estimators.fixed_effects import fit_fixed_effects
from netlift.inference.fit import Fit, FitMetric
from netlift.inference.overlap import Support, find_support
from netlift.inference.pairs import PAIRS, describe_pairs, pair_levels
from netlift.inference.permutation.choice import can_shuffle, parts_under_null
from netlift.inference.question import OVERALL, Question
from netlift.inference.sample import Sample, cells_are_too_small, read_sample
from netlift.inference.sequential import Gap
from netlift.inference.tables import EFFECTS, NULLS, describe
from netlift.inference.threads import serial_blas, side_by_side

# With fewer rows, a fit is mostly Python, and threads only wait for each other.
_LEAST_FOR_THREADS = 2_000
_NO_PAIRS = PAIRS.to_frame()
_SMALL_CELLS = (
    "The logged propensities do not match the levels' shares, and the strata are too small to make up for "
    "that, so the effect may be biased beyond its interval. Check that they are the router's probabilities."
)


@dataclass(frozen=True)
class Comparison:
    """Effects are level minus baseline, whichever way is good."""

    effects: pl.DataFrame
    nulls: pl.DataFrame
    overall_weights: Mapping[str, float]  # signed, per unit of an outcome; times the spans, they sum to 1
    clusters_dropped: bool
    # `level` minus `other`, for both orders of every two levels that can be compared.
    pairs: pl.DataFrame = field(default_factory=_NO_PAIRS.clone)
    notes: tuple[str, ...] = ()
    levels: tuple[str, ...] = ()
    # What each metric that could be fitted is a weighted sum of.
    terms: Mapping[str, Sequence[Term]] = field(default_factory=dict)

    def gap(self, level: str, other: str, weights: Mapping[str, float]) -> Gap | None:
        """`level` minus `other` on a weighted sum of metrics. None if one of them cannot compare the two."""
        if not weights or not {level, other} <= set(self.levels) or not set(weights) <= set(self.terms):
            return None
        pair = np.array([self.levels.index(level), self.levels.index(other)])
        terms = [Term(t.fit, t.weight * weight) for name, weight in weights.items() for t in self.terms[name]]
        if not all(np.isin(pair, term.fit.levels).all() for term in terms):
            return None
        return Gap(contrast_levels(terms, pair, np.array([[1.0], [-1.0]]))[0])


@dataclass(frozen=True)
class _Metric:
    table: pl.DataFrame
    effects: Effects | None = None
    parts: Singles | None = None
    pairs: pl.DataFrame = field(default_factory=_NO_PAIRS.clone)
    terms: Sequence[Term] = ()


def compare(frame: pl.DataFrame, question: Question, *, keep_fits: bool = True) -> Comparison:
    """Each level's effect on each outcome, with its interval and p-value. See `estimate`.

    Only `Comparison.gap` needs the fits to be kept. They hold several arrays of rows for each metric.
    """
    find_estimator(question.method)
    return compare_sample(read_sample(frame, question), question, keep_fits=keep_fits)


def compare_sample(sample: Sample, question: Question, *, keep_fits: bool = True) -> Comparison:
    """Questions that differ only in their method can share a sample, and with it the models learned on it."""
    estimator = find_estimator(question.method)
    if not sample.levels:
        return Comparison(pl.DataFrame(schema=EFFECTS), pl.DataFrame(schema=NULLS), {}, False)
    # Across a switch, only the additive fit allows for drift.
    if estimator.flexible and (not sample.covariates.size or question.timeline):
        estimator = stratified.ESTIMATOR
    is_additive = bool(question.fixed_effects) and not estimator.flexible
    fit_metric = partial(fit_fixed_effects, sample) if is_additive else estimator.for_sample(sample, question)
    shuffle = not (estimator.flexible or is_additive) and can_shuffle(sample, question.unit is not None)
    if question.timeline:
        # Neither sessions nor clusters can be exchanged across a switch.
        question = replace(question, permutations=0)
    flip = question.permutations > 0 and not shuffle

    def measure(name: str) -> _Metric:
        metric = _outcome(sample, question, name, flip, fit_metric)
        is_needed = keep_fits or question.permutations or question.overall.get(name)
        return metric if is_needed else _Metric(metric.table, pairs=metric.pairs)

    # Metrics that are measured on the same rows follow each other, and so share their model.
    in_turn = sorted(
        question.outcomes, key=lambda name: np.packbits(np.isnan(sample.outcomes[name])).tobytes()
    )
    weights: dict[str, float] = {}
    with serial_blas():
        at_once = len(in_turn) if len(sample.level) >= _LEAST_FOR_THREADS else 1
        found = dict(zip(in_turn, side_by_side(measure, in_turn, at_once), strict=True))
        metrics = {name: found[name] for name in question.outcomes}
        if any(question.overall.values()):
            metrics[OVERALL], weights = _overall(sample, question, metrics, flip)

    table = pl.concat(metric.table for metric in metrics.values())
    pairs = pl.concat(metric.pairs for metric in metrics.values())
    notes = (_SMALL_CELLS,) if cells_are_too_small(sample) else ()
    tested = {name: metric.effects for name, metric in metrics.items() if metric.effects}
    nulls = pl.DataFrame(schema=NULLS)
    if tested and question.permutations:
        # Numba takes half a second to load.
        from netlift.inference.permutation.p_values import permute

        parts = [metric.parts for metric in metrics.values() if metric.parts is not None]
        table, nulls = permute(sample, question, table, tested, parts)
    terms = {name: metric.terms for name, metric in metrics.items() if metric.terms and keep_fits}
    return Comparison(table, nulls, weights, sample.clusters_dropped, pairs, notes, sample.levels, terms)


def _outcome(sample: Sample, question: Question, name: str, flip: bool, fit_metric: FitMetric) -> _Metric:
    outcome = sample.outcomes[name]
    measured = ~np.isnan(outcome)
    support = sample.once(find_support, measured, sample.baseline_levels, question.min_units)
    fit = fit_metric(outcome, support.ok) if len(support.ok) else None
    if fit and (added := question.added_variance.get(name)):
        variance = np.array([added.get(sample.levels[level], 0.0) for level in fit.levels])
        fit = replace(fit, margins=replace(fit.margins, added_variance=variance))
    support = _mark_not_compared(support, "no_overlap", fit.levels.tolist() if fit else ())
    return _measure(
        sample, question, name, support, _raw_means(sample, outcome), [Term(fit)] if fit else [], flip
    )


def _measure(
    sample: Sample,
    question: Question,
    name: str,
    support: Support,
    rate: Floats,
    terms: Sequence[Term],
    flip: bool,
) -> _Metric:
    if not terms:
        return _Metric(describe(sample, question, name, support, rate, None))
    levels = support.ok
    in_baseline: Flags = np.isin(levels, sample.baseline_levels)
    traffic = np.max([term.fit.traffic[np.searchsorted(term.fit.levels, levels)] for term in terms], axis=0)
    contrast = np.eye(len(levels)) - baseline_weights(question.baseline, in_baseline, traffic)
    effects, parts = contrast_levels(terms, levels, contrast)
    pairs = pair_levels(effects, parts)
    table = describe(sample, question, name, support, rate, effects)
    if table["se"].is_null().all():
        support = _mark_not_compared(support, "no_variance")
        return _Metric(describe(sample, question, name, support, rate, None), terms=terms)
    flipped = parts_under_null(effects, parts) if flip else None
    return _Metric(table, effects, flipped, describe_pairs(pairs, sample.levels, name, question.alpha), terms)


def _overall(
    sample: Sample, question: Question, metrics: Mapping[str, _Metric], flip: bool
) -> tuple[_Metric, dict[str, float]]:
    """Scores every level on the same metrics: those that cover as many levels as any does."""
    wanted = {name: weight for name, weight in question.overall.items() if weight}
    fits: dict[str, Fit] = {name: terms[0].fit for name in wanted if (terms := metrics[name].terms)}
    if fits:
        levels = fits[max(fits, key=lambda name: (len(fits[name].levels), abs(wanted[name])))].levels
        fits = {name: fit for name, fit in fits.items() if np.array_equal(fit.levels, levels)}
    measured = np.zeros(len(sample.level), bool)
    for name in fits or wanted:
        measured |= ~np.isnan(sample.outcomes[name])
    support = sample.once(find_support, measured, sample.baseline_levels, question.min_units)
    # A level's status is that of the metrics behind it, since pooling their rows adds no estimate.
    nearest = max(fits or wanted, key=lambda name: metrics[name].table["n"].sum())
    status = metrics[nearest].table["status"].to_numpy().copy()
    if fits:
        status[levels] = "ok"
    total = sum(abs(wanted[name]) for name in fits)
    weights = {name: wanted[name] / total / question.spans.get(name, 1) for name in fits}
    terms = [Term(fits[name], weight) for name, weight in weights.items()]
    rates = [weight * _raw_means(sample, sample.outcomes[name]) for name, weight in weights.items()]
    rate = np.sum(rates, axis=0) if rates else np.full(len(status), np.nan)
    support = replace(support, status=tuple(status))
    return _measure(sample, question, OVERALL, support, rate, terms, flip), weights


def _mark_not_compared(support: Support, reason: str, but: Sequence[int] = ()) -> Support:
    status = (reason if old == "ok" and k not in but else old for k, old in enumerate(support.status))
    return replace(support, status=tuple(status))


def _raw_means(sample: Sample, outcome: Floats) -> Floats:
    is_missing, size = np.isnan(outcome), len(sample.levels)
    # The missing values go to a level of their own.
    level = np.where(is_missing, size, sample.level) if is_missing.any() else sample.level
    n = np.bincount(level, minlength=size)[:size]
    return np.bincount(level, outcome, size)[:size] / np.where(n > 0, n, np.nan)

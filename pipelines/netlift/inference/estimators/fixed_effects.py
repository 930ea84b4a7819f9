"""The stratified estimand, with further factors held equal additively: people, projects and time.

Crossing the strata with such factors would leave cells too thin to compare in. This assumes no confounding
given the strata, factors and covariates, and that a factor shifts every level alike. The variance is
cluster-robust, with each cluster corrected for its leverage in the manner of CR2 (Bell and McCaffrey, 2002).
Across a switch it is that of `drift`.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy import sparse

from netlift.inference.arrays import Flags, Floats, Ints, sum_by
from netlift.inference.drift import Jump, measure_jump
from netlift.inference.estimators.additive import AdditiveModel, fit_additive
from netlift.inference.estimators.stratified import fit_stratified
from netlift.inference.fit import Fit
from netlift.inference.sample import Sample

# In units of one row's variance. Two levels are compared if that is as precise as 8 rows against 8.
_MOST_VARIANCE = 0.25
# A gap that the model leaves open has far more.
_UNIDENTIFIED = 100.0
# If one or two clusters make the whole comparison, the residuals hide this much of its variance.
_MOST_HIDDEN = 0.8
_CACHED_MODELS = 8


@dataclass(frozen=True)
class _Solution:
    """What the metrics that are measured on the same rows share."""

    levels: Ints
    rows: Ints
    model: AdditiveModel
    coefficients: Floats  # rows × levels
    clustered: Floats  # the same without the jumps, which have a variance of their own
    jumps: tuple[tuple[Jump, Floats] | None, ...]  # per switch, with its weight in each level's mean
    contrast: Floats  # levels × levels: each against the others' rows
    variance: Floats  # of each of these contrasts, for independent rows of variance 1
    members: sparse.csr_array  # clusters × rows
    inflation: Floats  # per cluster
    # Clusters × contrasts: the variance that each adds if its rows are independent, and if they move as one.
    apart: Floats
    together: Floats


class FixedEffects:
    """Fits a sample's metrics. Without factors it is the stratified estimator."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._solve = lru_cache(_CACHED_MODELS)(lambda key: _solve(sample, np.frombuffer(key, np.int64)))

    def fit(self, outcome: Floats, levels: Ints, explained: Floats | None = None) -> Fit | None:
        """Drops the levels that the factors leave too little to compare. `explained` is as for strata."""
        sample = self._sample
        if not sample.factors.size:
            return fit_stratified(sample, outcome, levels, 0.0 if explained is None else explained)
        rows = np.flatnonzero(~np.isnan(outcome) & np.isin(sample.level, levels))
        if (solution := self._solve(rows.tobytes())) is None:
            return None
        known = np.zeros(len(outcome))
        known[rows] = 0 if explained is None else explained
        return _fit(sample, solution, outcome, known[solution.rows])


def _solve(sample: Sample, rows: Ints) -> _Solution | None:
    levels, level = np.unique(sample.level[rows], return_inverse=True)
    if len(levels) < 2 or not np.isin(sample.baseline_levels, levels).all():
        return None
    model = fit_additive(sample, rows, level)
    coefficients = model.coefficients()
    traffic = sum_by(level, model.weight)
    contrast = np.where(np.eye(len(levels)), 1, -traffic[:, None] / (traffic.sum() - traffic))
    clustered, jumps, unmeasured = _split_jumps(sample, rows, model, coefficients)
    linked = (
        (_gap_variance(model.targets.T @ model.inverse @ model.targets) < _UNIDENTIFIED)
        & (_gap_variance(coefficients.T @ coefficients) <= _MOST_VARIANCE)
        & (_gap_variance(unmeasured) < 0.01)
    )
    kept = _main_group(linked, traffic, np.isin(levels, sample.baseline_levels))
    if kept.all():
        cluster, clusters = sample.cluster[rows], int(sample.cluster.max()) + 1
        squares, rest = (coefficients @ contrast) ** 2, clustered @ contrast
        leverage = np.stack([model.leverage(k, cluster, clusters) for k in rest.T], axis=-1)
        own, hidden = leverage / ((1 / model.weight) @ squares)
        kept = hidden.sum(axis=0) < _MOST_HIDDEN
        if kept.all():
            inflation = 1 / np.maximum(1 - hidden.sum(axis=1) / np.maximum(own.sum(axis=1), 1e-300), 0.05)
            members = sparse.csr_array(
                (np.ones(len(rows)), (cluster, np.arange(len(rows)))), (clusters, len(rows))
            )
            spread = squares.sum(axis=0), members, inflation, members @ rest**2, (members @ rest) ** 2
            return _Solution(levels, rows, model, coefficients, clustered, jumps, contrast, *spread)
    return _solve(sample, rows[kept[level]])


def _split_jumps(
    sample: Sample, rows: Ints, model: AdditiveModel, coefficients: Floats
) -> tuple[Floats, tuple[tuple[Jump, Floats] | None, ...], Floats]:
    """The coefficients without the jumps, the jumps, and the products of the weights of unmeasured ones."""
    clustered, unmeasured = coefficients, np.zeros((coefficients.shape[1],) * 2)
    jumps: list[tuple[Jump, Floats] | None] = []
    for switch in sample.switches:
        day, within = sample.day[rows], sample.within[rows]
        _, middle, last = switch.window()
        loading = coefficients[(day >= middle) & (day <= last)].sum(axis=0)
        if jump := measure_jump(switch, day, within, model.weight):
            clustered = clustered - np.outer(jump.coefficients, loading)
        else:
            unmeasured += np.outer(loading, loading)
        jumps.append((jump, loading) if jump else None)
    return clustered, tuple(jumps), unmeasured


def _gap_variance(covariance: Floats) -> Floats:
    return np.asarray(covariance.diagonal()[:, None] + covariance.diagonal() - 2 * covariance)


def _main_group(linked: Flags, traffic: Floats, in_baseline: Flags) -> Flags:
    """The levels that are linked to the baseline's first, or else to the level that gathers most traffic."""
    gathered = (linked @ traffic) * (linked.sum(axis=1) > 1)
    return np.asarray(linked[np.argmax(in_baseline if in_baseline.any() else gathered)])


def _fit(sample: Sample, solution: _Solution, outcome: Floats, explained: Floats) -> Fit:
    rows, model, contrast = solution.rows, solution.model, solution.contrast
    floor = outcome[rows].min()
    y = outcome[rows] - floor - explained
    unexplained = y - model.explained(y)
    residual = model.centred(unexplained)
    mean = model.weight @ y / len(y)
    means = mean + y @ solution.coefficients

    # With all else taken out, the levels' plain means give the margins and the correlation in clusters.
    level = np.searchsorted(solution.levels, sample.level[rows])
    plain = replace(sample, stratum=np.zeros_like(sample.stratum), covariates=sample.covariates[:, :0])
    fit = fit_stratified(plain, outcome, solution.levels, outcome[rows] - floor - means[level] - residual)
    assert fit is not None
    scale = np.sqrt(solution.inflation)[:, None]
    influence = [scale * (solution.members @ (residual[:, None] * solution.clustered))]

    rho, variance = fit.working_model.correlation, solution.variance
    share = (1 - rho) * solution.apart + rho * solution.together
    share /= np.maximum(share.sum(axis=0), 1e-300)
    parts = [((influence[0] @ contrast) ** 2).sum(axis=0)]
    inverse_df, least = [np.minimum(solution.inflation, 2) @ share**2], [np.zeros(len(means))]
    for switch, found in zip(sample.switches, solution.jumps, strict=True):
        influence.append(np.zeros((len(switch.placebo_cuts), len(means))))
        if found:
            jump, loading = found
            influence[-1] = np.outer(jump.placebos @ unexplained, loading)
            parts.append(((influence[-1] @ contrast) ** 2).sum(axis=0))
            # Placebos that are small by chance must not pass their few degrees of freedom off as many.
            least.append((loading @ contrast) ** 2 * (jump.coefficients @ jump.coefficients) / variance)
            inverse_df.append(np.full(len(means), 1 / jump.df))
    weights = np.maximum(parts / np.maximum(np.sum(parts, axis=0), 1e-300), least)
    weights = weights / np.maximum(weights.sum(axis=0), 1e-300) if sample.switches else np.ones_like(weights)

    cost = np.maximum(variance / ((1 / fit.effective_n) @ contrast**2), 1)
    return replace(
        fit,
        means=floor + means,
        influence=np.concatenate(influence),
        effective_n=fit.effective_n / cost,
        margins=replace(fit.margins, size=fit.margins.size / cost, variance=fit.margins.variance * cost),
        cells=replace(fit.cells, bridged=model.bridged),
        df=1 / np.maximum((weights**2 * inverse_df).sum(axis=0), 1e-12),
    )

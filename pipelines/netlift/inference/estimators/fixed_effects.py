"""The stratified estimand, with further factors held equal additively: people, projects and time.

Crossing the strata with such factors would leave cells too thin to compare in. This assumes no confounding
given the strata, factors and covariates, and that a factor shifts every level alike. The variance is
cluster-robust, with each cluster corrected for its leverage in the manner of CR2 (Bell and McCaffrey, 2002).
Across a switch it is that of `drift`.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from netlift.inference.arrays import Flags, Floats, Ints, number, sum_by, summing, with_values
from netlift.inference.drift import Jump, measure_jump
from netlift.inference.estimators.additive import AdditiveModel, fit_additive
from netlift.inference.estimators.stratified import StratifiedModel, fit_stratified
from netlift.inference.fit import Fit
from netlift.inference.sample import Sample

# In units of one row's variance. Two levels are compared if that is as precise as 8 rows against 8.
_MOST_VARIANCE = 0.25
# A gap that the model leaves open has far more.
_UNIDENTIFIED = 100.0
# If one or two clusters make the whole comparison, the residuals hide this much of its variance.
_MOST_HIDDEN = 0.8


@dataclass(frozen=True)
class _Solution:
    """What the metrics that are measured on the same rows share."""

    levels: Ints
    rows: Ints
    model: AdditiveModel
    # With all else taken out, the levels' plain means give the margins and the correlation in clusters.
    plain: StratifiedModel
    clustered: Floats  # rows × levels: the coefficients, without the jumps, which have their own variance
    jumps: tuple[tuple[Jump, Floats] | None, ...]  # per switch, with its weight in each level's mean
    contrast: Floats  # levels × levels: each against the others' rows
    variance: Floats  # of each of these contrasts, for independent rows of variance 1
    members: sparse.csr_array  # clusters × rows
    inflation: Floats  # per cluster
    # Clusters × contrasts: the variance that each adds if its rows are independent, and if they move as one.
    apart: Floats
    together: Floats


def fit_fixed_effects(
    sample: Sample, outcome: Floats, levels: Ints, explained: Floats | None = None
) -> Fit | None:
    """Drops the levels that the factors leave too little to compare. `explained` is as for strata."""
    if not sample.factors.size:
        return fit_stratified(sample, outcome, levels, 0.0 if explained is None else explained)
    measured = ~np.isnan(outcome)
    if (solution := sample.once(_solve, measured, levels)) is None:
        return None
    if explained is None:
        return _fit(sample, solution, outcome[solution.rows], 0.0)
    is_kept = np.isin(sample.level[measured & np.isin(sample.level, levels)], solution.levels)
    return _fit(sample, solution, outcome[solution.rows], explained[is_kept])


def _solve(sample: Sample, measured: Flags, wanted: Ints) -> _Solution | None:
    rows = np.flatnonzero(measured & np.isin(sample.level, wanted))
    level, first = number(sample.level[rows])
    levels = sample.level[rows[first]]
    if len(levels) < 2 or not np.isin(sample.baseline_levels, levels).all():
        return None
    model = fit_additive(sample, rows, level)
    coefficients = model.coefficients()
    traffic = sum_by(level, model.weight)
    contrast = np.where(np.eye(len(levels)), 1, -traffic[:, None] / (traffic.sum() - traffic))
    clustered, jumps, unmeasured = _split_jumps(sample, rows, model, coefficients)
    covariance = coefficients.T @ coefficients
    linked = (
        (_gap_variance(model.targets.T @ model.solve(model.targets)) < _UNIDENTIFIED)
        & (_gap_variance(covariance) <= _MOST_VARIANCE)
        & (_gap_variance(unmeasured) < 0.01)
    )
    kept = _main_group(linked, traffic, np.isin(levels, sample.baseline_levels))
    if kept.all():
        cluster, clusters = sample.cluster[rows], int(sample.cluster.max()) + 1
        members = summing(cluster, size=clusters)
        variance = np.einsum("lc,lc->c", contrast, covariance @ contrast)
        whole = np.einsum("lc,lc->c", contrast, (coefficients.T / model.weight) @ coefficients @ contrast)
        own, hidden = (each / whole for each in model.leverage(clustered @ contrast, cluster, members))
        kept = hidden.sum(axis=0) < _MOST_HIDDEN
        if kept.all():
            inflation = 1 / np.maximum(1 - hidden.sum(axis=1) / np.maximum(own.sum(axis=1), 1e-300), 0.05)
            rest = clustered @ contrast
            together = (members @ rest) ** 2
            spread = variance, members, inflation, members @ np.square(rest, out=rest), together
            bare = replace(sample, stratum=np.zeros_like(sample.stratum), covariates=sample.covariates[:, :0])
            plain = StratifiedModel(bare, measured, levels)
            return _Solution(levels, rows, model, plain, clustered, jumps, contrast, *spread)
    return _solve(sample, measured, levels[kept])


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


def _fit(sample: Sample, solution: _Solution, outcome: Floats, explained: Floats | float) -> Fit:
    """`outcome` and `explained` are over the solution's rows."""
    model, contrast, members = solution.model, solution.contrast, solution.members
    floor = outcome.min()
    y = outcome - floor - explained
    fitted, means = model.fit(y)
    unexplained = y - fitted
    residual = model.centred(unexplained)

    fit = solution.plain.fit(outcome, outcome - floor - means[solution.plain.level] - residual)
    assert fit is not None
    influence = [with_values(members, residual[members.indices]) @ solution.clustered]
    influence[0] *= np.sqrt(solution.inflation)[:, None]

    rho, variance = fit.working_model.correlation, solution.variance
    share = (1 - rho) * solution.apart + rho * solution.together
    inverse_df = [
        np.einsum("g,gc,gc->c", np.minimum(solution.inflation, 2), share, share)
        / np.maximum(np.einsum("gc->c", share) ** 2, 1e-300)
    ]
    parts, least = (
        [((influence[0] @ contrast) ** 2).sum(axis=0) if sample.switches else variance],
        [np.zeros(len(means))],
    )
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

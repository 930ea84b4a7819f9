"""Arranging the fitted metrics as a null distribution, with the statistics that were observed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from netlift.inference.arrays import Flags, Floats, Ints, Singles, mean_by, nested, number, sum_by
from netlift.inference.contrasts import Effects
from netlift.inference.permutation.distributions import Flips, Shuffles
from netlift.inference.sample import Sample


@dataclass(frozen=True)
class NullPlan:
    """A null distribution and the observed statistics. The arrays are levels × metrics."""

    null: Shuffles | Flips
    observed: Floats
    least_p: Floats  # where the test is not exact, the t test's p-value is a lower limit


def plan_flips(
    sample: Sample, metrics: Sequence[Effects], parts: Sequence[Singles], alpha: float
) -> NullPlan:
    """Exact when contributions are symmetric about zero. Rare outcomes are not, hence the cap."""
    stacked = np.zeros((len(parts[0]), len(sample.levels), len(metrics)), np.float32)
    cap, least_p = np.zeros((2, *stacked.shape[1:]))
    for k, (effects, part) in enumerate(zip(metrics, parts, strict=True)):
        stacked[:, effects.levels, k] = part
        cap[effects.levels, k] = effects.statistic(alpha)
        # Sums of many sessions are not symmetric, so with few such clusters the flips are not exact.
        if any(term.fit.margins.grouped for term in effects.terms):
            least_p[effects.levels, k] = effects.p_value(alpha)
    null = Flips.arrange(stacked)
    return NullPlan(null, _smaller(null.observed(), cap), least_p)


def plan_shuffles(sample: Sample, metrics: Sequence[Effects], alpha: float) -> NullPlan:
    """One shuffle serves every metric: a unit carries its weight with it, and scores 0 where it is NULL.

    When units weigh the same and none is NULL, the shuffled statistic is the estimate itself and the test
    is exact. Otherwise the draws are compared with the estimate's statistic, on the normal scale.
    """
    rows = np.flatnonzero(np.isin(sample.level, np.concatenate([effects.levels for effects in metrics])))
    unit, cell = np.full((2, len(sample.level)), -1)
    unit[rows], unit_rows = number(sample.unit[rows])
    cell[rows], cell_rows = number(sample.stratum[rows], sample.level[rows])
    stratum = number(sample.stratum[rows][cell_rows])[0]
    unit_cell = cell[rows][unit_rows]

    scores = np.zeros((len(unit_rows), len(metrics)))
    coefficients = np.zeros((len(cell_rows), len(sample.levels), len(metrics)), np.float32)
    exact = np.full(len(metrics), sample.covariates.size == 0 and nested(sample.cluster, sample.unit))
    for k, effects in enumerate(metrics):
        total = sum(abs(term.weight) for term in effects.terms)
        for term in effects.terms:
            fit = term.fit
            weight = sum_by(unit[fit.rows], fit.relative_weight, len(unit_rows))
            mean_weight = mean_by(stratum[unit_cell], weight, np.ones(len(weight)))[stratum[unit_cell]]
            exact[k] &= len(fit.rows) == len(rows) and np.allclose(weight, mean_weight)
            own = fit.cells.stratum[fit.cell]
            centred = fit.outcome - mean_by(own, fit.outcome, fit.relative_weight)[own]
            score = sum_by(unit[fit.rows], fit.relative_weight * centred, len(unit_rows))
            scores[:, k] += term.weight * score / np.where(mean_weight > 0, mean_weight, 1)
            cells: Ints = np.zeros(len(fit.cells.level), np.int64)
            cells[fit.cell] = cell[fit.rows]
            weights = term.weighted_contrast(effects.levels, effects.contrast) * np.sign(term.weight) / total
            coefficients[cells[:, None], effects.levels, k] += fit.cells.to_means @ weights
    rare = np.array([all(term.fit.margins.any_rare for term in effects.terms) for effects in metrics])
    nearly_constant = rare & [
        all(term.fit.margins.nearly_constant for term in effects.terms) for effects in metrics
    ]
    null = Shuffles.arrange(scores, unit_cell, stratum, coefficients).with_variance_bounds(
        rare, nearly_constant
    )
    # A pooled variance is too small for two levels that both differ from the rest, so the estimate caps it.
    capped = np.where(exact, nearly_constant, len(unit_rows) < len(rows))
    return _observed_statistics(null, metrics, exact, capped, alpha)


def _observed_statistics(
    null: Shuffles, metrics: Sequence[Effects], exact: Flags, capped: Flags, alpha: float
) -> NullPlan:
    observed = null.observed()
    least_p = np.zeros_like(observed)
    for k in np.flatnonzero(~exact | capped).tolist():
        effects = metrics[k]
        p_value = effects.p_value(alpha)
        if not exact[k]:
            least_p[effects.levels, k] = p_value
        if capped[k]:
            # A few large units make the null far from normal, so only its own statistic is comparable.
            observed[effects.levels, k] = _smaller(observed[effects.levels, k], effects.statistic(alpha))
        else:
            normal = np.minimum(-special.ndtri(p_value / 2), np.abs(effects.statistic(alpha)))
            observed[effects.levels, k] = np.sign(effects.effect) * normal
    return NullPlan(null, observed, least_p)


def _smaller(statistic: Floats, cap: Floats) -> Floats:
    return np.asarray(np.sign(cap) * np.minimum(np.abs(statistic), np.abs(cap)))

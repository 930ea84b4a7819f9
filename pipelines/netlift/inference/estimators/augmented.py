"""What double machine learning and bias-corrected matching share: an outcome model plus weighted residuals.

Both estimate μ(m), the mean outcome had level m served every row, as the mean of an outcome model's
predictions for m plus the stratified mean of m's residuals (Robins, Rotnitzky and Zhao, 1994). They differ
in how those residuals are weighted. Learned weights balance the covariates only roughly, so the residuals are
also adjusted by regression, in the spirit of Athey, Imbens and Wager (2018). Both assume no confounding
given the strata and covariates.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from netlift.inference.arrays import Flags, Floats, Ints, level_shares, sum_by
from netlift.inference.estimators.features import Features, balancing_terms, make_features
from netlift.inference.estimators.fixed_effects import fit_fixed_effects
from netlift.inference.estimators.nuisance import learn_outcomes, learn_propensities
from netlift.inference.fit import Fit
from netlift.inference.overlap import find_support
from netlift.inference.question import Question
from netlift.inference.sample import Sample

# A level lacks overlap if the tenth of the units least likely to get it hold under 1% of its expected count.
_TAIL, _LEAST_RATIO, _LEAST_EXPECTED = 0.1, 0.01, 10


@dataclass(frozen=True)
class WeightingRule:
    """How an estimator weights the residuals. Both functions return one value per row."""

    # From logged propensities, levels and strata. A stratum with any such row keeps its logged propensities.
    is_informative: Callable[[Floats, Ints, Ints], Flags]
    # From estimated propensities (rows × levels), levels, strata and weights: what to divide the weight by.
    propensity: Callable[[Floats, Ints, Ints, Floats], Floats]


@dataclass(frozen=True)
class _Weighting:
    """The levels that overlap, their rows, and the propensities that reweight them to the whole sample."""

    levels: Ints
    rows: Ints
    features: Features | None  # None where no covariate varies
    plain: Sample  # with those propensities, and no covariates
    balanced: Sample | None = None  # the same, with the covariates that the residuals are regressed on


class Augmented:
    """Fits a sample's metrics. Metrics and weighting rules share the models that have the same inputs."""

    def __init__(self, sample: Sample, question: Question, rule: WeightingRule) -> None:
        self._sample, self._question, self._rule = sample, question, rule

    def fit(self, outcome: Floats, levels: Ints) -> Fit | None:
        """None if fewer than two levels overlap, or if a level of the baseline does not."""
        sample, seed = self._sample, self._question.seed
        rows = np.flatnonzero(~np.isnan(outcome) & np.isin(sample.level, levels))
        weighting = sample.once(_weigh, seed, self._question.min_units, self._rule, rows, levels)
        if not len(weighting.levels):
            return None
        rows, data = weighting.rows, weighting.features
        if data is None or not np.ptp(outcome[rows]):
            return fit_fixed_effects(weighting.plain, outcome, weighting.levels)
        predicted = sample.once(_predict_outcomes, data, outcome[rows])
        own = predicted[np.arange(len(rows)), data.level]
        fit = weighting.balanced and fit_fixed_effects(weighting.balanced, outcome, weighting.levels, own)
        fit = fit or fit_fixed_effects(weighting.plain, outcome, weighting.levels, own)
        if fit is None:
            return None
        predicted = predicted[:, np.isin(weighting.levels, fit.levels)]
        # Strata keep the shares that they have among all measured rows, as in the stratified part.
        measured = ~np.isnan(outcome)
        in_all = sum_by(sample.stratum[measured], sample.weight[measured])[sample.stratum[rows]]
        share = data.weight * in_all / sum_by(data.stratum, data.weight)[data.stratum]
        share /= share.sum()
        means, influence = share @ predicted, fit.influence.copy()
        for m, column in enumerate((predicted - means).T):
            influence[:, m] += sum_by(sample.cluster[rows], share * column, len(influence))
        return replace(fit, means=fit.means + means, influence=influence)


def _predict_outcomes(_: Sample, data: Features, y: Floats) -> Floats:
    return learn_outcomes(data, y)


def _predict_levels(_: Sample, data: Features) -> Floats:
    return learn_propensities(data)


def _weigh(
    sample: Sample, seed: int, min_units: int, rule: WeightingRule, rows: Ints, levels: Ints
) -> _Weighting:
    plain = replace(sample, covariates=sample.covariates[:, :0])
    if not np.ptp(sample.covariates[rows], axis=0).any():
        return _Weighting(levels, rows, None, plain)
    data = sample.once(make_features, rows, seed)
    informative = rule.is_informative(sample.propensity[rows], data.level, data.stratum)
    logged = np.isin(data.stratum, data.stratum[informative])
    if logged.all():
        return _Weighting(levels, rows, data, plain)
    estimated = sample.once(_predict_levels, data)
    kept = _overlapping(estimated, data, sample.unit[rows])
    if len(kept) < len(levels):
        rest = np.isin(np.arange(len(sample.level)), rows[np.isin(data.level, kept)])
        # A dropped level may have been the only bridge between others.
        linked = find_support(sample, rest, sample.baseline_levels, min_units).ok
        if not len(linked):
            return _Weighting(linked, rows[:0], None, plain)
        return _weigh(sample, seed, min_units, rule, rows[np.isin(sample.level[rows], linked)], linked)
    learned = rule.propensity(estimated, data.level, data.stratum, data.weight)
    propensity = sample.propensity.copy()
    propensity[rows] = np.where(logged, propensity[rows], learned)
    plain = replace(plain, propensity=propensity)
    if sample.factors.size:
        return _Weighting(levels, rows, data, plain)
    balanced = balancing_terms(data, sample.cluster[rows])
    terms = np.zeros((len(propensity), balanced.shape[1]))
    terms[rows] = balanced
    return _Weighting(levels, rows, data, plain, replace(plain, covariates=terms))


def _overlapping(estimated: Floats, data: Features, unit: Ints) -> Ints:
    """The levels that serve every kind of work, after dropping those that do not, the narrowest first.

    Models bias small propensities upward, so this counts who really got the level where it was least likely.
    """
    count = 1 / np.bincount(unit)[unit]
    shares = level_shares(data.level, data.stratum, count)
    kept = list(range(estimated.shape[1]))
    while len(kept) > 1:
        rows = np.flatnonzero(np.isin(data.level, kept))
        propensity, share = (x[rows][:, kept] for x in (estimated, shares))
        propensity, share = (x / x.sum(axis=1, keepdims=True) for x in (propensity, share))
        gaps = [
            _unserved(propensity[:, k], share[:, k], data.level[rows] == m, count[rows])
            for k, m in enumerate(kept)
        ]
        if max(gaps) < _TAIL:
            break
        del kept[int(np.argmax(gaps))]
    return np.array(kept)


def _unserved(propensity: Floats, share: Floats, served: Flags, count: Floats) -> float:
    """The largest share of the units, from the least likely up, that the level all but never serves."""
    shared = np.flatnonzero((share > 0) & (share < 1))
    ratio = propensity[shared] / share[shared]
    order = shared[np.argsort(ratio, kind="stable")]
    expected, got = np.cumsum((share * count)[order]), np.cumsum((served * count)[order])
    # Rows that tie are in order of level, so a cut between them would show a gap that is not there.
    between = np.diff(np.sort(ratio), append=np.inf) > 1e-9
    unserved = between & (expected >= _LEAST_EXPECTED) & (got < _LEAST_RATIO * expected)
    return float(np.cumsum(count[order])[unserved].max(initial=0) / count.sum())

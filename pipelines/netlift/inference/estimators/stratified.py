"""The stratified estimator.

Estimates each level's mean outcome, had it served every row: the strata's means, weighted by their shares
of all rows (post-stratification). Assumes no confounding given the strata, covariates and propensities.
Inside a cell, rows are weighted by inverse propensity and normalised (Hájek, 1971). Strata too thin for
that are pooled: see `pooling`.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from netlift.inference.arrays import Flags, Floats, Ints, number, sum_by, summing, with_values
from netlift.inference.cells import link_cells
from netlift.inference.estimators.ancova import plan_adjustment
from netlift.inference.fit import Estimator, Fit
from netlift.inference.pooling import stratum_means
from netlift.inference.sample import Sample
from netlift.inference.variance.cluster_robust import LeverageCorrection
from netlift.inference.variance.intervals import Margins
from netlift.inference.variance.skewness import fit_tails


class StratifiedModel:
    """The cells and weights that all metrics share that are measured on the same rows."""

    def __init__(self, sample: Sample, measured: Flags, levels: Ints) -> None:
        self.levels = levels
        self.rows = rows = np.flatnonzero(measured & np.isin(sample.level, levels))
        self.level = level = np.searchsorted(levels, sample.level[rows])
        stratum, first = number(sample.stratum[rows])
        share = sum_by(sample.stratum[measured], sample.weight[measured])[sample.stratum[rows[first]]]
        cell, first = number(stratum, level)
        size = sum_by(cell, sample.weight[rows])
        cells = link_cells(stratum[first], level[first], size, share / share.sum())
        weight = sample.weight[rows] / sample.propensity[rows]
        part = weight / sum_by(cell, weight)[cell]
        cluster, clusters = sample.cluster[rows], int(sample.cluster.max()) + 1

        self._cell, self._cells, self._weight, self._relative = cell, cells, weight, part * size[cell]
        self._traffic = sum_by(level, sample.weight[rows])
        self._mean_of_cell = summing(cell, part)
        self._sum_of_level, self._level_weight = summing(level, weight), sum_by(level, weight)
        self._adjustment = plan_adjustment(sample.covariates[rows], weight, cell, cells)
        self._members = summing(cluster, size=clusters) if sample.covariates.size else None
        self._correction = LeverageCorrection(weight, cell, cluster, clusters, cells)
        # The variance of each level's own cells' share of its mean, if a cluster's rows are independent, and
        # if they move as one.
        own, pairs = cells.to_means[np.arange(len(first)), cells.level], self._correction.clusters.pairs
        self._apart = sum_by(cells.level, sum_by(cell, part**2) * own**2)
        self._together = sum_by(cells.level[pairs.indices[pairs.indptr[:-1]]], (pairs @ own) ** 2)
        self._effective_n = sum_by(cells.level, own) ** 2 / self._apart

    def fit(self, outcome: Floats, explained: Floats | float) -> Fit | None:
        """Both arguments are over `rows`. See `fit_stratified`."""
        cell, cells, adjustment, level = self._cell, self._cells, self._adjustment, self.level
        if adjustment is None:
            return None
        # Working from the lowest value makes a constant outcome exactly zero, and spares large ones rounding.
        floor = outcome.min()
        raw = outcome - floor
        span = raw.max()
        y = adjustment.apply(raw - explained, self._weight, cell, cells)
        means = self._mean_of_cell @ y
        # A cell with one cluster fits it perfectly. Its residuals are taken from the additive fit instead.
        fitted = np.where(self._correction.clusters.singleton, cells.additive(means), means)
        residual, working_model = self._correction.correct(y - fitted[cell])
        residual /= np.sqrt(1 - adjustment.leverage)
        influence = self._correction.errors(residual) @ cells.to_means
        if (members := self._members) is not None:
            slopes = with_values(members, residual[members.indices]) @ adjustment.to_slopes
            influence -= slopes @ (adjustment.imbalance.T @ cells.to_means)

        raw_means, rho = self._sum_of_level @ raw / self._level_weight, working_model.correlation
        commonest = max(np.count_nonzero(raw == 0), np.count_nonzero(raw == span))
        size = 1 / ((1 - rho) * self._apart + rho * self._together)
        return Fit(
            levels=self.levels,
            means=floor + means @ cells.to_means,
            influence=influence,
            traffic=self._traffic,
            effective_n=self._effective_n,
            margins=Margins(
                span=float(span),
                mean=raw_means,
                outcome_variance=self._sum_of_level @ (raw - raw_means[level]) ** 2 / self._level_weight,
                size=size,
                variance=np.einsum("gl,gl->l", influence, influence),
                grouped=working_model.clusters.grouped,
                nearly_constant=bool(commonest / len(raw) >= 0.9),
                tails=fit_tails(raw, residual, level, raw_means, size),
            ),
            cells=cells,
            working_model=working_model,
            rows=self.rows,
            cell=cell,
            outcome=y,
            relative_weight=self._relative,
        )


def fit_stratified(
    sample: Sample, outcome: Floats, levels: Ints, explained: Floats | float = 0.0
) -> Fit | None:
    """None if the covariates are collinear with the levels.

    `explained` is subtracted from the outcomes of the rows that enter, and the caller must add its mean back.
    """
    model = sample.once(StratifiedModel, ~np.isnan(outcome), levels)
    return model.fit(outcome[model.rows], explained)


def _fit_metric(sample: Sample, outcome: Floats, levels: Ints) -> Fit | None:
    if sample.thin_stratum is None:
        return fit_stratified(sample, outcome, levels)
    rows = ~np.isnan(outcome) & np.isin(sample.level, levels)
    level, stratum, cluster = (each[rows] for each in (sample.level, sample.thin_stratum, sample.cluster))
    explained = stratum_means(
        outcome[rows], level, stratum, cluster, (sample.weight / sample.propensity)[rows]
    )
    fit = fit_stratified(sample, outcome, levels, explained)
    return fit and replace(fit, means=fit.means + np.average(explained, weights=sample.weight[rows]))


ESTIMATOR = Estimator(
    "Means inside strata, weighted by logged propensities and adjusted linearly for covariates.",
    lambda sample, _: partial(_fit_metric, sample),
)

"""The stratified estimator.

Estimates each level's mean outcome, had it served every row: the strata's means, weighted by their shares
of all rows (post-stratification). Assumes no confounding given the strata, covariates and propensities.
Inside a cell, rows are weighted by inverse propensity and normalised (Hájek, 1971). Strata too thin for
that are pooled: see `pooling`.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from netlift.inference.arrays import Floats, Ints, mean_by, number, sum_by
from netlift.inference.cells import link_cells
from netlift.inference.estimators.ancova import adjust
from netlift.inference.fit import Estimator, Fit
from netlift.inference.pooling import stratum_means
from netlift.inference.sample import Sample
from netlift.inference.variance.cluster_robust import fit_working_model
from netlift.inference.variance.intervals import Margins
from netlift.inference.variance.skewness import pooled_skewness


def fit_stratified(
    sample: Sample, outcome: Floats, levels: Ints, explained: Floats | float = 0.0
) -> Fit | None:
    """None if the covariates are collinear with the levels.

    `explained` is subtracted from the outcomes of the rows that enter, and the caller must add its mean back.
    """
    measured = ~np.isnan(outcome)
    rows = np.flatnonzero(measured & np.isin(sample.level, levels))
    level = np.searchsorted(levels, sample.level[rows])
    stratum, first = number(sample.stratum[rows])
    share = sum_by(sample.stratum[measured], sample.weight[measured])[sample.stratum[rows][first]]
    cell, first = number(stratum, level)
    cells = link_cells(stratum[first], level[first], sum_by(cell, sample.weight[rows]), share / share.sum())

    weight = sample.weight[rows] / sample.propensity[rows]
    # Working from the lowest value makes a constant outcome exactly zero, and spares large ones rounding.
    floor, span = outcome[rows].min(), np.ptp(outcome[rows])
    raw = outcome[rows] - floor
    adjusted = adjust(raw - explained, sample.covariates[rows], weight, cell, cells)
    if adjusted is None:
        return None
    y, cluster, clusters = adjusted.outcome, sample.cluster[rows], int(sample.cluster.max()) + 1
    working_model = fit_working_model(y, weight, cell, cluster, clusters, cells)
    part = weight / sum_by(cell, weight)[cell]
    residual = working_model.residual / np.sqrt(1 - adjusted.leverage)
    errors = sparse.csr_array((part * residual, (cluster, cell)), shape=(clusters, len(first)))
    influence = errors @ cells.to_means
    for to_slope, imbalance in zip(adjusted.to_slopes.T, adjusted.imbalance.T, strict=True):
        influence -= np.outer(sum_by(cluster, to_slope * residual, clusters), imbalance @ cells.to_means)

    means = sum_by(cell, part * y) @ cells.to_means
    own_cells = cells.to_means * (cells.level[:, None] == np.arange(len(levels)))
    relative = part * sum_by(cell, sample.weight[rows])[cell]
    raw_means = mean_by(level, raw, weight)
    return Fit(
        levels=levels,
        means=floor + means,
        influence=influence,
        traffic=sum_by(level, sample.weight[rows]),
        effective_n=own_cells.sum(axis=0) ** 2 / (sum_by(cell, part**2) @ own_cells**2),
        margins=Margins(
            span=float(span),
            mean=raw_means,
            outcome_variance=mean_by(level, (raw - raw_means[level]) ** 2, weight),
            size=working_model.level_variance / np.einsum("gl->l", working_model.expected(own_cells)),
            variance=np.einsum("gl,gl->l", influence, influence),
            grouped=working_model.grouped,
            nearly_constant=bool(max(np.mean(raw == 0), np.mean(raw == span)) >= 0.9),
            skewness=pooled_skewness(raw, residual, level, raw_means),
        ),
        cells=cells,
        working_model=working_model,
        rows=rows,
        cell=cell,
        score=relative * (y - mean_by(stratum, y, relative)[stratum]),
        relative_weight=relative,
    )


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

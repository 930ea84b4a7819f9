"""The stratified estimator of each level's mean."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from netlift.inference.arrays import Floats, Ints, mean_by, number, sum_by
from netlift.inference.cells import Cells, link_cells
from netlift.inference.covariates import adjust
from netlift.inference.intervals import Margins
from netlift.inference.sample import Sample
from netlift.inference.variance import Noise, measure_noise


@dataclass(frozen=True)
class Fit:
    """One metric's adjusted means. A contrast's variance is the sum of its squared influences."""

    levels: Ints  # the sample's codes of the levels, which index the last axis below
    means: Floats
    influence: Floats  # clusters × levels
    traffic: Floats
    effective_n: Floats
    margins: Margins
    cells: Cells
    noise: Noise
    rows: Ints  # the sample's rows that entered
    cell: Ints  # their cells
    score: Floats  # their outcomes minus the stratum's mean, times `relative_weight`
    relative_weight: Floats  # their weights over their propensities, scaled to their cell's summed weight


def fit_stratified(
    sample: Sample, outcome: Floats, levels: Ints, explained: Floats | float = 0.0
) -> Fit | None:
    """Estimates each level's mean had it served all the measured rows.

    Assumes that inside a stratum, given the covariates and propensities, the level is unrelated to how a
    row would turn out. None if the covariates cannot be told apart from the levels. `explained` is taken
    from the outcomes of the rows that enter, and the caller must add its mean back.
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
    noise = measure_noise(y, weight, cell, cluster, clusters, cells)
    part = weight / sum_by(cell, weight)[cell]
    residual = noise.residual / np.sqrt(1 - adjusted.leverage)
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
            spread=mean_by(level, (raw - raw_means[level]) ** 2, weight),
            size=noise.level_variance / np.einsum("gl->l", noise.expected(own_cells)),
            variance=np.einsum("gl,gl->l", influence, influence),
            grouped=noise.grouped,
            lumpy=bool(max(np.mean(raw == 0), np.mean(raw == span)) >= 0.9),
        ),
        cells=cells,
        noise=noise,
        rows=rows,
        cell=cell,
        score=relative * (y - mean_by(stratum, y, relative)[stratum]),
        relative_weight=relative,
    )

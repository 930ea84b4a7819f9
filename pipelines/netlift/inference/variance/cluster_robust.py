"""Cluster-robust variance of the cell means.

Assumes that clusters are independent. Residuals get a small-sample correction for leverage, in the manner of
CR2 (Bell and McCaffrey, 2002).
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from netlift.inference.arrays import Flags, Floats, Ints, mean_by, number, sum_by
from netlift.inference.cells import Cells


@dataclass(frozen=True)
class WorkingModel:
    """Leverage-corrected residuals, and a working model of their variance.

    In the working model each level has its own variance, and a cluster's rows of one level are equally
    correlated. It sets corrections and degrees of freedom only: variances come from the residuals.
    """

    residual: Floats  # per row
    inflation: Floats  # per cluster: by how much the correction raised its variance
    level_variance: Floats
    correlation: float
    shared: (
        sparse.csr_array
    )  # (cluster, level) pairs × cells: share of the cell, times the standard deviation
    own: sparse.csr_array  # clusters × cells: summed squared shares of rows, times the variance
    pair_to_cluster: sparse.csr_array
    parts: sparse.csr_array  # clusters × cells: share of the cell
    singleton: Flags  # per cell: whether it has one cluster only
    grouped: bool  # whether any cluster has several rows of one level

    def expected(self, coefficients: Floats) -> Floats:
        """Clusters × estimates: the variance that each cluster should add to `cell means @ coefficients`."""
        variance = self.own @ ((1 - self.correlation) * coefficients**2)
        if self.correlation:
            variance += self.correlation * (self.pair_to_cluster @ (self.shared @ coefficients) ** 2)
        return np.asarray(variance)


def fit_working_model(
    y: Floats, weight: Floats, cell: Ints, cluster: Ints, clusters: int, cells: Cells
) -> WorkingModel:
    """Residuals are scaled so that the variance is unbiased under the working model."""
    level = cells.level[cell]
    share = weight / sum_by(cell, weight)[cell]
    means = sum_by(cell, share * y)
    cell_cluster, first = number(cell, cluster)
    own_cell = cell[first]
    # A cell with one cluster fits it perfectly. Its residuals are taken from the additive fit instead.
    singleton = np.bincount(own_cell) == 1
    residual = y - np.where(singleton, cells.additive(means), means)[cell]
    pair, pair_first = number(cluster, level)

    part = sum_by(cell_cluster, share)
    squares = sum_by(cell_cluster, share**2)
    singleton_kept = _kept_by_additive_fit(weight, cell, cluster, cells)[first]
    correlation = _correlation(residual, pair, len(means) - int(singleton.sum()))
    working = correlation + (1 - correlation) * squares / part**2
    kept = 1 - 2 * part + sum_by(own_cell, part**2 * working)[own_cell] / working
    inflation = 1 / np.maximum(np.where(singleton[own_cell], singleton_kept, kept), 1e-6)[cell_cluster]
    residual = residual * np.sqrt(inflation)
    variance = mean_by(level, residual**2, weight)
    # A level that happens to show no spread must not drop out of the working model.
    variance = np.maximum(variance, 0.05 * variance.mean()) if variance.any() else np.ones_like(variance)
    scaled = share * np.sqrt(variance)[level]
    pairs = np.arange(len(pair_first))
    return WorkingModel(
        residual=residual,
        inflation=sum_by(cluster, np.minimum(inflation, 2), clusters)
        / np.maximum(np.bincount(cluster, minlength=clusters), 1),
        level_variance=variance,
        correlation=correlation,
        shared=sparse.csr_array((scaled, (pair, cell))),
        own=sparse.csr_array((scaled**2, (cluster, cell)), shape=(clusters, len(means))),
        pair_to_cluster=sparse.csr_array(
            (np.ones(len(pairs)), (cluster[pair_first], pairs)), shape=(clusters, len(pairs))
        ),
        parts=sparse.csr_array((part, (cluster[first], own_cell)), shape=(clusters, len(means))),
        singleton=singleton,
        grouped=len(pairs) < len(y),
    )


def _kept_by_additive_fit(weight: Floats, cell: Ints, cluster: Ints, cells: Cells) -> Floats:
    """Per row, the share of its cell's variance that is left in the residual of the additive fit."""
    stratum, level = cells.stratum[cell], cells.level[cell]
    block = number(stratum, cluster)[0]
    of_stratum = sum_by(block, weight)[block] / sum_by(stratum, weight)[stratum]
    of_level = sum_by(cell, weight)[cell] / sum_by(level, weight)[level]
    # When a cluster is the whole stratum, a(s) cancels from every contrast and takes nothing away.
    return np.asarray(np.where(of_stratum > 1 - 1e-9, 1, 1 - of_stratum) * (1 - of_level))


def _correlation(residual: Floats, pair: Ints, fitted: int) -> float:
    """One minus the ratio of the variance inside (cluster, level) pairs to the whole."""
    rows, pairs = len(pair), pair.max() + 1
    if rows == pairs or not residual.any():
        return 0.0
    inside = residual - mean_by(pair, residual, np.ones(rows))[pair]
    ratio = (inside @ inside / (rows - pairs)) / (residual @ residual / max(rows - fitted, 1))
    return float(np.clip(1 - ratio, 0, 1))

"""Cluster-robust variance of the cell means.

Assumes that clusters are independent. Residuals get a small-sample correction for leverage, in the manner of
CR2 (Bell and McCaffrey, 2002).
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from netlift.inference.arrays import Flags, Floats, Ints, number, sum_by, summing, with_values
from netlift.inference.cells import Cells


@dataclass(frozen=True)
class Clusters:
    """How the clusters divide the cells, whatever the outcome. A part is a cluster's rows in one cell."""

    cell_level: Ints
    parts: sparse.csr_array  # clusters × cells: share of the cell
    squares: sparse.csr_array  # clusters × cells: summed squared shares of rows
    pairs: sparse.csr_array  # (cluster, level) pairs × cells: share of the cell
    pair_to_cluster: sparse.csr_array
    singleton: Flags  # per cell: whether it has one cluster only
    grouped: bool  # whether any cluster has several rows of one level


@dataclass(frozen=True)
class WorkingModel:
    """A working model of the residuals' variance.

    In it each level has its own variance, and a cluster's rows of one level are equally correlated. It sets
    corrections and degrees of freedom only: variances come from the residuals.
    """

    clusters: Clusters
    inflation: Floats  # per cluster: by how much the correction for leverage raised its variance
    level_variance: Floats
    correlation: float

    @property
    def deviation(self) -> Floats:
        """Per cell, a row's standard deviation."""
        return np.sqrt(self.level_variance)[self.clusters.cell_level]

    def expected(self, coefficients: Floats) -> Floats:
        """Clusters × estimates: the variance that each cluster should add to `cell means @ coefficients`."""
        clusters, scaled = self.clusters, coefficients * self.deviation[:, None]
        variance = clusters.squares @ ((1 - self.correlation) * scaled**2)
        if self.correlation:
            together = clusters.pairs @ (np.sqrt(self.correlation) * scaled)
            variance += clusters.pair_to_cluster @ np.square(together, out=together)
        return np.asarray(variance)


class LeverageCorrection:
    """Scales the residuals of any outcome on these rows, so that the working model's variance is unbiased."""

    def __init__(self, weight: Floats, cell: Ints, cluster: Ints, clusters: int, cells: Cells) -> None:
        share, level = weight / sum_by(cell, weight)[cell], cells.level[cell]
        self._part, first = number(cluster, cell)
        self._cell, owner = cell[first], cluster[first]
        pair_of_part, pair_first = number(owner, level[first])
        pair = pair_of_part[self._part]
        part, squares = sum_by(self._part, share), sum_by(self._part, share**2)
        members, size = summing(owner, size=clusters), len(cells.level)
        parts = sparse.csr_array((part, self._cell, members.indptr), shape=(clusters, size))
        self.clusters = Clusters(
            cell_level=cells.level,
            parts=parts,
            squares=with_values(parts, squares),
            pairs=sparse.csr_array((part, (pair_of_part, self._cell))),
            pair_to_cluster=summing(owner[pair_first], size=clusters),
            singleton=np.bincount(self._cell) == 1,
            grouped=len(pair_first) < len(cell),
        )
        self._sum_parts = summing(self._part, share)
        self._sum_pairs = summing(pair, 1 / np.sqrt(np.bincount(pair))[pair])
        self._mean_of_level = summing(level, weight / sum_by(level, weight)[level])
        self._mean_of_cluster = with_values(members, np.bincount(self._part) / np.bincount(cluster)[owner])
        self._concentration, self._outside = squares / part**2, 1 - 2 * part
        self._apart, self._together = sum_by(self._cell, squares), sum_by(self._cell, part**2)
        self._alone = np.flatnonzero(self.clusters.singleton[self._cell])
        self._kept_alone = np.empty(0)
        if len(self._alone):
            self._kept_alone = _kept_by_additive_fit(weight, cell, cluster, cells)[first[self._alone]]

    def correct(self, residual: Floats) -> tuple[Floats, WorkingModel]:
        """Residuals in a cell with one cluster must be those of the additive fit."""
        rho = self._correlation(residual)
        working = rho + (1 - rho) * self._concentration
        kept = self._outside + (rho * self._together + (1 - rho) * self._apart)[self._cell] / working
        kept[self._alone] = self._kept_alone
        inflation = 1 / np.maximum(kept, 1e-6)
        residual = residual * np.sqrt(inflation)[self._part]
        variance = self._mean_of_level @ residual**2
        # A level that happens to show no spread must not drop out of the working model.
        variance = np.maximum(variance, 0.05 * variance.mean()) if variance.any() else np.ones_like(variance)
        by_cluster = self._mean_of_cluster @ np.minimum(inflation, 2)
        return residual, WorkingModel(self.clusters, by_cluster, variance, rho)

    def errors(self, residual: Floats) -> sparse.csr_array:
        """Clusters × cells: each cluster's influence on the cell's mean."""
        return with_values(self.clusters.parts, self._sum_parts @ residual)

    def _correlation(self, residual: Floats) -> float:
        """One minus the ratio of the variance inside (cluster, level) pairs to the whole."""
        pairs, rows = self._sum_pairs.shape
        if rows == pairs or not (whole := residual @ residual):
            return 0.0
        between, fitted = self._sum_pairs @ residual, np.count_nonzero(~self.clusters.singleton)
        ratio = ((whole - between @ between) / (rows - pairs)) / (whole / max(rows - fitted, 1))
        return float(np.clip(1 - ratio, 0, 1))


def _kept_by_additive_fit(weight: Floats, cell: Ints, cluster: Ints, cells: Cells) -> Floats:
    """Per row, the share of its cell's variance that is left in the residual of the additive fit."""
    stratum, level = cells.stratum[cell], cells.level[cell]
    block = number(stratum, cluster)[0]
    of_stratum = sum_by(block, weight)[block] / sum_by(stratum, weight)[stratum]
    of_level = sum_by(cell, weight)[cell] / sum_by(level, weight)[level]
    # When a cluster is the whole stratum, a(s) cancels from every contrast and takes nothing away.
    return np.asarray(np.where(of_stratum > 1 - 1e-9, 1, 1 - of_stratum) * (1 - of_level))

"""Linear adjustment for covariates inside strata (analysis of covariance).

Gives each row's outcome at its stratum's mean covariates. Assumes one slope per covariate in every cell.
"""

from dataclasses import dataclass

import numpy as np

from netlift.inference.arrays import Floats, Ints, sum_by, summing
from netlift.inference.cells import Cells


@dataclass(frozen=True)
class Adjustment:
    """An analysis of covariance: one slope per covariate, fitted inside cells and shared by them."""

    centred: Floats  # rows × covariates: standardised distances from the stratum's mean
    imbalance: Floats  # cells × covariates: the cell's mean minus its stratum's
    to_slopes: Floats  # rows × covariates: the slopes' error = the rows' errors @ to_slopes
    leverage: Floats | float  # per row: the share of its variance that the slopes take from its residual

    def apply(self, y: Floats, weight: Floats, cell: Ints, cells: Cells) -> Floats:
        """Each row's outcome at its stratum's mean covariates."""
        if not self.centred.size:
            return y
        return y - self.centred @ (_inside_cells(y[:, None], weight, cell, cells)[:, 0] @ self.to_slopes)


def plan_adjustment(x: Floats, weight: Floats, cell: Ints, cells: Cells) -> Adjustment | None:
    """None if a covariate differs between levels but not inside them, so that the two are collinear."""
    stratum = cells.stratum[cell]
    centred = x - _means(stratum, x, weight)[stratum]
    spread = np.sqrt(weight @ centred**2 / weight.sum())
    varies = spread > 1e-12 * np.abs(x).max(axis=0)
    centred = centred[:, varies] / spread[varies]
    imbalance = _means(cell, centred, weight)
    if not varies.any():
        return Adjustment(centred, imbalance, centred, 0.0)
    inside = _inside_cells(centred, weight, cell, cells)
    weighted = inside * (weight / weight.sum())[:, None]
    values, axes = np.linalg.eigh(weighted.T @ inside)
    known = values > 1e-10
    if np.abs(cells.to_means.T @ imbalance @ axes[:, ~known]).max(initial=0) > 1e-3:
        return None
    to_slopes = weighted @ (axes[:, known] / values[known]) @ axes[:, known].T
    leverage = np.einsum("ik,ik->i", to_slopes, inside).clip(max=0.9)
    return Adjustment(centred, imbalance, to_slopes, leverage)


def _inside_cells(x: Floats, weight: Floats, cell: Ints, cells: Cells) -> Floats:
    fitted = _means(cell, x, weight)
    # A row alone in its cell, as in a paired design, shows a slope only against the additive fit.
    if (singleton := np.bincount(cell) == 1).any():
        fitted[singleton] = np.column_stack([cells.additive(column) for column in fitted.T])[singleton]
    return x - fitted[cell]


def _means(group: Ints, x: Floats, weight: Floats) -> Floats:
    if not x.size:
        return np.empty((group.max() + 1, 0))
    return np.asarray(summing(group, weight) @ x / sum_by(group, weight)[:, None])

"""Linear adjustment for covariates inside strata (analysis of covariance).

Gives each row's outcome at its stratum's mean covariates. Assumes one slope per covariate in every cell.
"""

from dataclasses import dataclass

import numpy as np

from netlift.inference.arrays import Floats, Ints, mean_by
from netlift.inference.cells import Cells


@dataclass(frozen=True)
class Adjustment:
    """An analysis of covariance: one slope per covariate, fitted inside cells and shared by them."""

    outcome: Floats  # each row's outcome at its stratum's mean covariates
    imbalance: Floats  # cells × covariates: the cell's mean minus its stratum's
    to_slopes: Floats  # rows × covariates: the slopes' error = the rows' errors @ to_slopes
    leverage: Floats  # per row: the share of its variance that fitting the slopes takes from its residual


def adjust(y: Floats, x: Floats, weight: Floats, cell: Ints, cells: Cells) -> Adjustment | None:
    """None if a covariate differs between levels but not inside them, so that the two are collinear."""
    stratum = cells.stratum[cell]
    centred = x - _means(stratum, x, weight)[stratum]
    spread = np.sqrt(weight @ centred**2 / weight.sum())
    varies = spread > 1e-12 * np.abs(x).max(axis=0)
    centred = centred[:, varies] / spread[varies]
    imbalance = _means(cell, centred, weight)
    if not varies.any():
        return Adjustment(y, imbalance, centred, np.zeros(len(y)))
    both = np.column_stack([y, centred])
    fitted = _means(cell, both, weight)
    # A row alone in its cell, as in a paired design, shows a slope only against the additive fit.
    if (singleton := np.bincount(cell) == 1).any():
        fitted[singleton] = np.column_stack([cells.additive(column) for column in fitted.T])[singleton]
    both -= fitted[cell]
    inside = both[:, 1:]
    weighted = inside * (weight / weight.sum())[:, None]
    values, axes = np.linalg.eigh(weighted.T @ inside)
    known = values > 1e-10
    if np.abs(cells.to_means.T @ imbalance @ axes[:, ~known]).max(initial=0) > 1e-3:
        return None
    to_slopes = weighted @ (axes[:, known] / values[known]) @ axes[:, known].T
    leverage = np.einsum("ik,ik->i", to_slopes, inside).clip(max=0.9)
    return Adjustment(y - centred @ (both[:, 0] @ to_slopes), imbalance, to_slopes, leverage)


def _means(group: Ints, x: Floats, weight: Floats) -> Floats:
    means = np.empty((group.max() + 1, x.shape[1]))
    for column in range(x.shape[1]):
        means[:, column] = mean_by(group, x[:, column], weight)
    return means

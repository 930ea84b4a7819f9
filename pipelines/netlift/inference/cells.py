"""How the means of cells (stratum × level) combine into each level's mean over all the work."""

from dataclasses import dataclass

import numpy as np

from netlift.inference.arrays import Floats, Ints


@dataclass(frozen=True)
class Cells:
    """The cells that hold rows. Every estimate is linear in their means.

    μ(m) = Σ share(s) · mean(s, m). Where m has no row in s, the mean is a(s) + b(m) from the weighted
    least-squares fit of stratum and level, which assumes no stratum-by-level interaction there.
    """

    stratum: Ints
    level: Ints
    within: Floats  # strata × levels: each level's share of its stratum
    to_level_effects: Floats  # cells × levels: b = means @ to_level_effects
    to_means: Floats  # cells × levels: μ = means @ to_means
    bridged: Floats  # per level, the share of the strata that lack it

    def additive(self, means: Floats) -> Floats:
        """a(s) + b(m) for each cell."""
        level_effects = (means @ self.to_level_effects)[self.level]
        base = np.bincount(self.stratum, self.within[self.stratum, self.level] * (means - level_effects))
        return np.asarray(base[self.stratum] + level_effects)


def link_cells(stratum: Ints, level: Ints, size: Floats, share: Floats) -> Cells:
    """Solves the fit with the strata eliminated, so that the cost is linear in their number."""
    table = np.zeros((len(share), level.max() + 1))
    table[stratum, level] = size
    within = table / table.sum(axis=1, keepdims=True)
    laplacian = np.diag(table.sum(axis=0)) - table.T @ within
    # Level effects are identified only up to a constant. The added term makes them sum to zero.
    inverse = np.linalg.inv(laplacian + laplacian.diagonal().mean() / len(laplacian))
    to_level_effects = size[:, None] * (inverse[level] - (within @ inverse)[stratum])
    absent = share[:, None] * (table == 0)
    to_means = within[stratum, level][:, None] * absent[stratum]
    to_means += to_level_effects @ (np.diag(absent.sum(axis=0)) - within.T @ absent)
    to_means[np.arange(len(level)), level] += share[stratum]
    return Cells(stratum, level, within, to_level_effects, to_means, absent.sum(axis=0))

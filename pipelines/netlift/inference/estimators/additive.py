"""The least-squares fit behind the fixed-effects estimator. It depends on the rows, and not on the outcomes.

    y = Σ a(stratum) + b(level) + Σ g(stratum, level) + Σ c(factor) + β·x

The first factor is absorbed, so it may have any number of values. Each g is shrunk towards 0, so that a thick
cell keeps its own mean, and a thin or empty one borrows the level's gap from the others.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from netlift.inference.arrays import Floats, Ints, mean_by, number, sum_by
from netlift.inference.sample import Sample

# In rows: a cell of this size gets half of its own g.
_SHRINKAGE = 4.0
_MOST_CELLS = 600
# Makes the normal equations solvable. What they leave open gets a variance of about its inverse.
_RIDGE = 1e-6
# Clusters with less of an estimate's variance get the average leverage.
_HEAVY_SHARE = 0.005


@dataclass(frozen=True)
class AdditiveModel:
    """The arrays are over the fitted rows."""

    weight: Floats  # with a mean of 1
    design: sparse.csr_array  # rows × terms
    group: Ints  # the absorbed factor
    group_means: sparse.csr_array  # groups × terms
    inverse: Floats  # of the normal equations, with the groups eliminated
    targets: Floats  # terms × levels: a level's adjusted mean is the rows' mean + the slopes @ targets
    bridged: Floats  # per level, the share of the work in strata that lack it

    def centred(self, values: Floats) -> Floats:
        return values - mean_by(self.group, values, self.weight)[self.group]

    def explained(self, y: Floats) -> Floats:
        """The fitted values, without the absorbed factor."""
        return np.asarray(self.design @ (self.inverse @ (self.design.T @ (self.weight * self.centred(y)))))

    def coefficients(self) -> Floats:
        """Rows × levels: each adjusted mean is the rows' mean + y @ coefficients."""
        slopes = self.inverse @ self.targets
        return np.asarray(
            self.weight[:, None] * (self.design @ slopes - (self.group_means @ slopes)[self.group])
        )

    def leverage(self, k: Floats, cluster: Ints, clusters: int) -> tuple[Floats, Floats]:
        """Per cluster, the variance that it adds to y @ k, and the part that its residuals do not show."""
        own = sum_by(cluster, k**2 / self.weight, clusters)
        sums = sparse.csr_array((k, (cluster, self.group)), shape=(clusters, self.group_means.shape[0]))
        absorbed = sums.power(2) @ (1 / sum_by(self.group, self.weight))
        fitted = own * min(self.design.shape[1] / len(k), 0.5)
        heavy = np.flatnonzero(own > _HEAVY_SHARE * own.sum())
        rows = sparse.csr_array((k, (cluster, np.arange(len(k)))), shape=(clusters, len(k)))[heavy]
        along = (rows @ self.design).toarray() - (sums[heavy] @ self.group_means).toarray()
        fitted[heavy] = np.einsum("gp,gp->g", along @ self.inverse, along)
        return own, np.minimum(absorbed + fitted, own)


def fit_additive(sample: Sample, rows: Ints, level: Ints) -> AdditiveModel:
    """`level` numbers the levels of the rows from 0."""
    weight = sample.weight[rows] / sample.propensity[rows]
    weight /= weight.mean()
    work, levels = sample.weight[rows] / sample.weight[rows].sum(), int(level.max()) + 1
    # Each term: its rows' codes, its penalty, and its values' weights in each level's mean.
    terms: list[tuple[Ints, float, Floats | None]] = [(level, 0, np.eye(levels))]
    bridged = np.zeros(levels)
    for column in sample.strata[rows].T:
        stratum = number(column)[0]
        cell, first = number(stratum, level)
        shares = np.eye(levels)[level[first]] * sum_by(stratum, work)[stratum[first], None]
        bridged = np.maximum(bridged, (1 - shares.sum(axis=0)).round(12))
        if stratum.any():
            terms += [(stratum, 0, None)] + [(cell, _SHRINKAGE, shares)] * (len(first) <= _MOST_CELLS)
    group, *factors = (number(column)[0] for column in sample.factors[rows].T)
    terms += [(factor, 0, None) for factor in factors if factor.any()]

    x = sample.covariates[rows]
    x = x[:, x.std(axis=0) > 1e-12 * np.abs(x).max(axis=0)]
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    sizes = [int(codes.max()) + 1 for codes, _, _ in terms]
    starts = np.cumsum([0, *sizes])
    width = starts[-1] + x.shape[1]
    indicators = (start + codes for start, (codes, _, _) in zip(starts, terms, strict=False))
    columns = np.column_stack([*indicators, np.broadcast_to(np.arange(starts[-1], width), x.shape)])
    values = np.column_stack([np.ones((len(rows), len(terms))), x])
    layout = columns.ravel(), np.arange(len(rows) + 1) * columns.shape[1]
    design, weighted = (
        sparse.csr_array((each.ravel(), *layout), shape=(len(rows), width))
        for each in (values, values * weight[:, None])
    )
    totals = sum_by(group, weight)
    sums = sparse.csr_array((np.ones(len(rows)), (group, np.arange(len(rows))))) @ weighted
    group_means = sparse.csr_array(sums.multiply(1 / totals[:, None]))
    normal = (design.T @ weighted - sums.T @ group_means).toarray()

    targets, penalty = np.zeros((width, levels)), np.full(width, _RIDGE)
    for start, size, (codes, shrinkage, wanted) in zip(starts, sizes, terms, strict=False):
        penalty[start : start + size] += shrinkage
        if wanted is not None:
            targets[start : start + size] = wanted - sum_by(codes, weight)[:, None] / len(rows)
    inverse = np.linalg.inv(normal + np.diag(penalty))
    return AdditiveModel(weight, design, group, group_means, inverse, targets, bridged)

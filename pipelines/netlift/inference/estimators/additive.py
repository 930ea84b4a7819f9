"""The least-squares fit behind the fixed-effects estimator. It depends on the rows, and not on the outcomes.

    y = Σ a(stratum) + b(level) + Σ g(stratum, level) + Σ c(factor) + β·x

The first factor is absorbed, so it may have any number of values. Each g is shrunk towards 0, so that a thick
cell keeps its own mean, and a thin or empty one borrows the level's gap from the others.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from netlift.inference.arrays import Floats, Ints, number, sum_by, summing, with_values
from netlift.inference.sample import Sample

# In rows: a cell of this size gets half of its own g.
_SHRINKAGE = 4.0
_MOST_CELLS = 600
# Makes the normal equations solvable. What they leave open gets a variance of about its inverse.
_RIDGE = 1e-6
# Clusters with less of an estimate's variance get the average leverage.
_HEAVY_SHARE = 0.005
# A sparse multiplication takes about as long as this many of a dense block, which has this many rows.
_SPARSE_COST, _BLOCK = 200, 2048


@dataclass(frozen=True)
class AdditiveModel:
    """The arrays are over the fitted rows."""

    weight: Floats  # with a mean of 1
    design: sparse.csr_array  # rows × terms
    group: Ints  # the absorbed factor
    mean_of_group: sparse.csr_array  # groups × rows
    group_means: sparse.csr_array  # groups × terms
    factored: tuple[Floats, Ints]  # the LU factors of the normal equations, with the groups eliminated
    targets: Floats  # terms × levels: a level's adjusted mean is the rows' mean + the slopes @ targets
    bridged: Floats  # per level, the share of the work in strata that lack it

    def solve(self, moments: Floats) -> Floats:
        """The equations are nearly singular, so multiplying by their inverse would lose most digits."""
        # LAPACK's wrapper writes to the pivots, which threads share.
        return np.asarray(
            linalg.lu_solve((self.factored[0], self.factored[1].copy()), moments, check_finite=False)
        )

    def centred(self, values: Floats) -> Floats:
        return np.asarray(values - (self.mean_of_group @ values)[self.group])

    def fit(self, y: Floats) -> tuple[Floats, Floats]:
        """The fitted values without the absorbed factor, and each level's adjusted mean."""
        slopes = self.solve((self.weight * self.centred(y)) @ self.design)
        return self.design @ slopes, self.weight @ y / len(y) + slopes @ self.targets

    def coefficients(self) -> Floats:
        """Rows × levels: each adjusted mean is the rows' mean + y @ coefficients."""
        slopes = self.solve(self.targets)
        coefficients: Floats = self.design @ slopes
        coefficients -= (self.group_means @ slopes).take(self.group, axis=0)
        coefficients *= self.weight[:, None]
        return coefficients

    def leverage(self, k: Floats, cluster: Ints, members: sparse.csr_array) -> tuple[Floats, Floats]:
        """Clusters × estimates: the variance each adds to y @ k, and the part that its residuals hide."""
        own = with_values(members, 1 / self.weight[members.indices]) @ k**2
        pair, first = number(cluster, self.group)
        sums = summing(pair) @ k
        inverse_weight = 1 / sum_by(self.group, self.weight)[self.group[first]]
        absorbed = summing(cluster[first], inverse_weight, len(own)) @ sums**2
        fitted = own * min(self.design.shape[1] / len(k), 0.5)
        is_heavy = own > _HEAVY_SHARE * np.einsum("gc->c", own)
        for column in np.flatnonzero(is_heavy.any(axis=0)):
            heavy = np.flatnonzero(is_heavy[:, column])
            rows = members[heavy]
            rows = with_values(rows, k[rows.indices, column])
            groups = sparse.csr_array(
                (rows.data, self.group[rows.indices], rows.indptr),
                shape=(len(heavy), self.group_means.shape[0]),
            )
            along = (rows @ self.design).toarray() - (groups @ self.group_means).toarray()
            fitted[heavy, column] = np.einsum("pg,gp->g", self.solve(along.T), along)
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
    columns = np.empty((len(rows), len(terms) + x.shape[1]), np.int32)
    for place, (codes, _, _) in enumerate(terms):
        columns[:, place] = starts[place] + codes
    columns[:, len(terms) :] = np.arange(starts[-1], width)
    values = np.ones(columns.shape)
    values[:, len(terms) :] = x
    ends = np.arange(len(rows) + 1, dtype=np.int32) * columns.shape[1]
    design = sparse.csr_array((values.ravel(), columns.ravel(), ends), shape=(len(rows), width))
    totals = sum_by(group, weight)
    mean_of_group = summing(group, weight / totals[group])
    group_means = mean_of_group @ design
    # Rows that agree in every term differ only in their covariates.
    alike, first = number(level)
    for codes in (*sample.strata[rows].T, *factors):
        alike, first = number(alike, codes)
    normal = _cross_product(design[first], sum_by(alike, weight))
    normal[:, starts[-1] :] = design.T @ (x * weight[:, None])
    normal[starts[-1] :] = normal[:, starts[-1] :].T
    normal -= _cross_product(group_means, totals)

    targets, penalty = np.zeros((width, levels)), np.full(width, _RIDGE)
    for start, size, (codes, shrinkage, wanted) in zip(starts, sizes, terms, strict=False):
        penalty[start : start + size] += shrinkage
        if wanted is not None:
            targets[start : start + size] = wanted - sum_by(codes, weight)[:, None] / len(rows)
    factored = linalg.lu_factor(normal + np.diag(penalty), check_finite=False)
    return AdditiveModel(weight, design, group, mean_of_group, group_means, factored, targets, bridged)


def _cross_product(x: sparse.csr_array, weight: Floats) -> Floats:
    """XᵀWX. BLAS is quicker on blocks of rows than a sparse product, unless they are almost all zeros."""
    rows, width = x.shape
    x = with_values(x, x.data * np.repeat(np.sqrt(weight), np.diff(x.indptr)))
    if _SPARSE_COST * (np.diff(x.indptr).astype(np.float64) ** 2).sum() < rows * width**2:
        return np.asarray((x.T @ x).toarray())
    product = np.zeros((width, width))
    for start in range(0, rows, _BLOCK):
        block = x[start : start + _BLOCK].toarray()
        product += block.T @ block
    return product

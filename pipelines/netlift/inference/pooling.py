"""Logged propensities with thin strata: the doubly robust estimator (Robins, Rotnitzky and Zhao, 1994).

Weights that are normalised inside a small cell leave a router's choices in place. So thin strata are pooled,
the weights are normalised over the pool, and the strata serve as an outcome model. It assumes that each level
had a chance on every row of its pool.
"""

import numpy as np

from netlift.inference.arrays import Flags, Floats, Ints, mean_by, number, sum_by

# In standard errors.
_MOST_RATIO_BIAS = 0.1
_MOST_BRIDGED = 0.02
# A level that should have had this many rows of some work, and had none, was not on offer there.
_LEAST_EXPECTED = 8
_Z_LIMIT = 4


def ratio_bias(level: Ints, stratum: Ints, propensity: Floats) -> float:
    """The cells' summed ratio bias, in standard errors, for the level in which it is largest.

    A self-normalised mean is biased by about the spread of its weights, divided by its rows. Across cells
    the biases add up, while the sampling errors average out.
    """
    cell, first = number(stratum, level)
    logs = np.log(propensity)
    inside = logs - mean_by(cell, logs, np.ones(len(logs)))[cell]
    rows, cells = np.bincount(level), np.bincount(level[first])
    spread = np.sqrt(sum_by(level, inside**2) / np.maximum(rows - cells, 1))
    return float((spread * (cells - 1) / np.sqrt(rows)).max())


def pool_strata(
    level: Ints, stratum: Ints, columns: Ints, cluster: Ints, weight: Floats, propensity: Floats
) -> Ints | None:
    """Each row's pool: the strata that had the same levels on offer. None if the strata are better kept.

    `columns` are those whose combinations are the strata. A stratum with a propensity of 1 stays alone.
    """
    cell, first = number(level)
    if np.allclose(propensity, propensity[first][cell]):
        return None
    logged: Flags = sum_by(stratum, np.where(propensity >= 1, 1.0, 0.0))[stratum] == 0
    if not logged.any():
        return None
    rows = np.flatnonzero(logged)
    lacking = np.zeros((len(rows), level.max() + 1), bool)
    for group in (stratum, *columns.T):
        lacking |= _not_on_offer(number(group[rows])[0], level[rows], propensity[rows], lacking.shape[1])
    pool = stratum.copy()
    pool[rows] = stratum.max() + 1 + np.unique(lacking, axis=0, return_inverse=True)[1].ravel()
    pool = number(pool)[0]
    is_thin = ratio_bias(level, stratum, propensity) > _MOST_RATIO_BIAS
    is_thin |= bool((_absent_share(stratum, level) - _absent_share(pool, level)).max() > _MOST_BRIDGED)
    represents = _totals_agree(pool[rows], level[rows], cluster[rows], (weight / propensity)[rows])
    return pool if is_thin and represents else None


def stratum_means(y: Floats, level: Ints, stratum: Ints, cluster: Ints, weight: Floats) -> Floats:
    """The outcome model: each row's stratum effect, from the other clusters' rows, shrunk towards zero."""
    residual, stratum = y - mean_by(level, y, weight)[level], number(stratum)[0]
    sizes, totals = np.bincount(stratum), sum_by(stratum, residual)
    inside = residual - (totals / sizes)[stratum]
    within = inside @ inside / max(len(y) - len(sizes), 1)
    between = residual.var() - within
    if between <= 0 or len(sizes) == len(y):
        return np.zeros(len(y))
    own = number(stratum, cluster)[0]
    others = sizes[stratum] - np.bincount(own)[own]
    return np.asarray((totals[stratum] - sum_by(own, residual)[own]) / (others + max(within / between, 0.5)))


def _not_on_offer(group: Ints, level: Ints, propensity: Floats, size: int) -> Flags:
    """Rows × levels. The chance that a row's own level left over is split by the others' traffic."""
    share = np.bincount(level, minlength=size) / len(level)
    expected = np.outer(sum_by(group, (1 - propensity) / np.maximum(1 - share[level], 1e-9)), share)
    expected[group, level] = 0
    return np.asarray((expected >= _LEAST_EXPECTED)[group])


def _absent_share(group: Ints, level: Ints) -> Floats:
    first = number(group, level)[1]
    return 1 - sum_by(level[first], np.bincount(group).astype(np.float64)[group[first]]) / len(level)


def _totals_agree(pool: Ints, level: Ints, cluster: Ints, inverse: Floats) -> bool:
    """Whether each level's inverse-propensity weights add up to the same total, which is its pool's size."""
    cell, first = number(pool, level)
    part, part_first = number(cell, cluster)
    total, variance = sum_by(cell, inverse), sum_by(cell[part_first], sum_by(part, inverse) ** 2)
    home, ones = pool[first], np.ones(len(first))
    gap = total - mean_by(home, total, ones)[home]
    return bool((gap**2 <= _Z_LIMIT**2 * np.maximum(variance, mean_by(home, variance, ones)[home])).all())

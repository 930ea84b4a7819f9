"""The upper limit of a small level's mean, when the outcome has a long right tail, such as cost.

A small sample usually misses the tail, so that its mean and its variance are both too low. The limit is
instead its mean over the lower quantile of (a sample's mean / the true mean). That ratio depends only on the
outcome's shape, which is taken as the worse of two: that of all levels pooled, and a lognormal with the
level's own spread. The quantile is a saddlepoint approximation (Barndorff-Nielsen's r*, 1986).
"""

from dataclasses import dataclass

import numpy as np

from netlift.inference.arrays import Flags, Floats, Ints, sum_by

# Cochran's rule: a mean is near enough to normal with 25 times the squared skewness in rows.
_COCHRAN = 25
# An outcome that mostly has its lowest value is a rare event, whose variance follows its mean instead.
_MOST_AT_FLOOR = 0.75
_COUNT_AT_FLOOR = 0.1
# One that often has its highest value, such as a score, has no tail to miss.
_MOST_AT_CEILING = 0.02
_TILTS = np.geomspace(1e-4, 300, 56)
_NORMAL = np.linspace(-5, 7, 37)
_BINS_A_UNIT = 4


@dataclass(frozen=True)
class _Shape:
    """A distribution with a mean of 1, and its means and variances when tilted towards 0 by `_TILTS`."""

    mean: Floats
    variance: Floats
    divergence: Floats
    is_count: bool

    @classmethod
    def of(cls, values: Floats, mass: Floats) -> "_Shape":
        mass = mass / mass.sum()
        values = values / (mass @ values)
        above, is_count = values - values.min(), bool(mass @ (values == 0) > _COUNT_AT_FLOOR)
        tilted = mass * np.exp(-np.outer(_TILTS, above))
        total = tilted.sum(axis=1)
        mean = tilted @ above / total
        variance = tilted @ above**2 / total - mean**2
        divergence = -_TILTS * mean - np.log(total)
        return cls(mean + values.min(), variance.clip(min=1e-18), divergence.clip(min=1e-18), is_count)

    def limit(self, size: float, z: Floats) -> Floats:
        """How many times a sample's mean the true one can be, at `z` standard errors."""
        root = np.sqrt(2 * size * self.divergence)
        score = root + np.log(_TILTS * np.sqrt(size * self.variance) / root) / root
        ratio = np.interp(z, np.maximum.accumulate(score), self.mean)
        # Where a whole sample can be 0 the ratio has no bound. A count's score interval has one.
        reach = z * np.sqrt(self.variance[0] / size)
        return np.asarray(
            np.minimum(1 / np.maximum(ratio, 1e-9), 1 + reach + reach**2 if self.is_count else np.inf)
        )


@dataclass(frozen=True)
class Tails:
    """The shapes of the levels that are too small for their skewness."""

    pooled: _Shape
    own: dict[int, _Shape]
    highest: float  # of all outcomes. No limit of a mean lies beyond it

    def variance_above(self, mean: Floats, variance: Floats, outcome_variance: Floats, z: Floats) -> Floats:
        """Contrasts × levels: the variance to add above each mean, so that `z` errors reach its limit."""
        added = np.zeros((len(z), len(mean)))
        for level, own in self.own.items():
            # The independent rows that would be as precise, given the strata and clusters.
            size = np.clip(outcome_variance[level] / max(variance[level], 1e-300), 2, 1e9)
            limit = np.maximum(own.limit(size, z), self.pooled.limit(size, z))
            added[:, level] = (
                (np.minimum(mean[level] * limit, self.highest) - mean[level]) / z
            ) ** 2 - variance[level]
        return added.clip(min=0)


def fit_tails(y: Floats, residual: Floats, level: Ints, means: Floats, size: Floats) -> Tails | None:
    """`y` counts from 0. None unless some level's effective `size` is too small for a long tail."""
    is_capped = np.count_nonzero(y == y.max()) > max(_MOST_AT_CEILING * len(y), 2)
    if is_capped or np.mean(y == 0) > _MOST_AT_FLOOR or means.min() <= 0:
        return None
    if not (is_small := _is_small(residual / means[level], level, size)).any():
        return None
    relative = y / means[level]
    # Low moments are steady in a small sample. In a lognormal, ln E y^(2p) - 2 ln E y^p = (p sigma)².
    root = np.sqrt(relative)
    rows, positive = np.bincount(level), sum_by(level, (y > 0).astype(np.float64))
    halves, quarters = sum_by(level, root) / positive, sum_by(level, np.sqrt(root)) / positive
    sigma = 4 * np.sqrt(np.log(halves / quarters**2).clip(1e-6) * positive / np.maximum(positive - 1, 1))
    own = {}
    bell = np.exp(-(_NORMAL**2) / 2)
    for each in np.flatnonzero(is_small).tolist():
        mass = np.append(positive[each] * bell / bell.sum(), rows[each] - positive[each] + 1e-12)
        own[each] = _Shape.of(np.append(np.exp(min(sigma[each], 3) * _NORMAL), 0), mass)
    bins = (_BINS_A_UNIT * np.log1p(20 * relative)).astype(np.int64)
    counts = np.bincount(bins)
    used = counts > 0
    return Tails(
        _Shape.of(sum_by(bins, relative)[used] / counts[used], counts[used].astype(np.float64)),
        own,
        float(y.max()),
    )


def _is_small(relative: Floats, level: Ints, size: Floats) -> Flags:
    """By the larger of the level's own skewness and the pooled one, if that is above 1."""
    squares = relative * relative
    moments = np.array([np.bincount(level), sum_by(level, squares), sum_by(level, squares * relative)])
    own, pooled = (
        third * np.sqrt(n) / np.maximum(second**1.5, 1e-300)
        for n, second, third in (moments, moments.sum(axis=1))
    )
    skewness = np.maximum(own, pooled)
    return np.asarray((skewness > 1) & (size < _COCHRAN * skewness**2))

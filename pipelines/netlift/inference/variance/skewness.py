"""The upper limit of a small level's mean, when the outcome has a long right tail, such as cost.

A small sample usually misses the tail, so that its mean and its variance are both too low. The limit here
assumes instead that the levels share a shape and differ in scale. The ratio of a sample's mean to the true
one then has a known variance and skewness, and is taken to be a shifted lognormal.
"""

import numpy as np

from netlift.inference.arrays import Floats, Ints

# Cochran's rule: a mean is near enough to normal with 25 times the squared skewness in rows.
_COCHRAN = 25
# An outcome that mostly has its lowest value is a rare event, whose variance follows its mean instead.
_MOST_AT_FLOOR = 0.75


def pooled_skewness(y: Floats, residual: Floats, level: Ints, means: Floats) -> float:
    """Of the residuals, relative to their level's mean. `y` counts from 0. 0 unless the tail is long."""
    if np.mean(y == 0) > _MOST_AT_FLOOR or ((y == 0) | (y == y.max())).all() or means.min() <= 0:
        return 0.0
    relative = residual / means[level]
    squares = relative * relative
    skewness = float(squares @ relative / len(y) / max(squares.mean() ** 1.5, 1e-300))
    return skewness if skewness > 1 else 0.0


def variance_above(mean: Floats, variance: Floats, size: Floats, skewness: float, z: Floats) -> Floats:
    """Contrasts × levels: the variance to add above each mean, so that `z` errors reach its limit."""
    own = variance * size / mean**2
    spread = np.sqrt(np.maximum(own, np.average(own, weights=size)) / size).clip(min=1e-9)
    # No less skewed than a plain lognormal, which keeps the ratio above zero.
    g = np.maximum(skewness / np.sqrt(size), 3 * spread + spread**3)
    root = np.cbrt(1 + g**2 / 2 + g * np.sqrt(1 + g**2 / 4))
    excess = np.maximum(root + 1 / root - 2, 1e-12)
    sigma = np.sqrt(np.log1p(excess))
    ratio = 1 + spread * np.expm1(-np.minimum(z, 50) * sigma - sigma**2 / 2) / np.sqrt(excess)
    needed = (mean * (1 / np.maximum(ratio, 1e-6) - 1) / z) ** 2
    return np.asarray(np.maximum(needed - variance, 0) * (size < _COCHRAN * skewness**2))

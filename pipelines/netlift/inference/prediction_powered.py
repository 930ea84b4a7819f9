"""Prediction-powered inference, as a pseudo-outcome that any estimator of means can take.

Every row has a predicted outcome f, and a sample with known probabilities also has the true one, y. The
pseudo-outcome is g + w (y - g), where w is the inverse of a sampled row's probability and 0 in any other
row. Whatever g is, its mean estimates that of y, and its spread holds the error of the sample. g is the
regression of y on f and other predictors, which plays the part of the power tuning of PPI++ (Angelopoulos,
Duchi and Zrnic, 2023): a poor prediction gets little weight.
"""

import numpy as np

from netlift.inference.arrays import Flags, Floats, Ints

# With fewer whole errors than this in a group's sample, the residuals understate the variance.
_FEW_ERRORS = 10
# As in Agresti and Caffo's (2000) interval, such a group is allowed one error that was not seen.
_UNSEEN_ERRORS = 1


def expansion_weights(probability: Floats, weight: Floats, group: Ints) -> Floats:
    """Inverse probabilities, scaled so that each group's sample adds up to the group (Hájek).

    `probability` is NaN outside the sample. Rows that had no chance are thereby taken to err as their group.
    """
    inverse = np.nan_to_num(1 / probability)
    whole, sampled = np.bincount(group, weight), np.bincount(group, weight * inverse)
    return np.asarray(inverse * (whole / np.where(sampled > 0, sampled, np.inf))[group])


def pseudo_outcomes(
    predicted: Floats, error: Floats, expansion: Floats, predictor: Floats
) -> tuple[Floats, Floats]:
    """The pseudo-outcomes, and the residuals y - g. `error` is y - f, and is read only in the sample."""
    sampled = expansion > 0
    weight = expansion[sampled]
    x = np.column_stack([predicted, predictor])
    x -= np.average(x[sampled], axis=0, weights=weight)
    x = np.column_stack([np.ones(len(x)), x.round(9)])
    root = np.sqrt(weight)
    expected = x @ np.linalg.lstsq(x[sampled] * root[:, None], error[sampled] * root, rcond=1e-8)[0]
    residual = np.where(sampled, error - expected, 0)
    # Rounding keeps a constant outcome constant.
    return (predicted + expected + expansion * residual).round(9), residual


def unseen_variance(residual: Floats, sampled: Flags, group: Ints, groups: int) -> Floats:
    """What to add to the variance of each group's mean, where its sample met with few errors or none."""
    rows, n, errors = (np.bincount(group, each, groups) for each in (None, sampled, residual**2))
    unsampled = 1 - n / np.maximum(rows, 1)
    return np.asarray((errors < _FEW_ERRORS) * _UNSEEN_ERRORS * unsampled / np.maximum(n, 1) ** 2)

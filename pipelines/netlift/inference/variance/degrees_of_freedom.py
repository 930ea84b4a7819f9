"""Degrees of freedom when a few clusters hold much of the variance.

Satterthwaite's rule takes an estimate and its standard error to be independent. A dominant cluster that
moves the estimate also raises the error, so that rule's 95% intervals cover up to 99%. Under the working
model, t² > c² is the event that a quadratic form in normal variables is positive. Its probability is computed
with Craig's (1991) form of the normal tail.
"""

import numpy as np
from scipy import optimize, sparse, special

from netlift.inference.arrays import Floats, Ints
from netlift.inference.variance.cluster_robust import WorkingModel

# It applies when one cluster holds this much of the variance, and raises the degrees of freedom this far.
DOMINANT_SHARE, MOST_DF = 0.12, 30.0
_MOST_DOMINANT = 24
_TAIL = 0.05
# How far to move from Satterthwaite's value to the working model's.
_CORRECTION_SHARE = 2 / 3
_SINES = np.sin((np.arange(24) + 0.5) * np.pi / 48) ** 2


def df_factor(model: WorkingModel, coefficients: Floats) -> float:
    """By how much to multiply Satterthwaite's degrees of freedom for `cell means @ coefficients`.

    The result goes only part of the way to the working model's 5% critical value, because that model is
    itself estimated, and mostly from the same few clusters.
    """
    size = np.abs(coefficients)
    # The algebra below does not hold for residuals from the additive fit.
    if size[model.clusters.singleton].sum() > 0.1 * size.sum():
        return 1.0
    share = model.expected(coefficients[:, None])[:, 0]
    coefficients, share = coefficients / np.sqrt(share.sum()), share / share.sum()
    dominant = np.argsort(-share, kind="stable")[:_MOST_DOMINANT]
    dominant = dominant[share[dominant] > 1e-9]
    values, axes = np.linalg.eigh(_covariance(model, coefficients, dominant, share[dominant]))
    root = axes * np.sqrt(values.clip(min=0))
    estimate, residuals = np.outer(root[0], root[0]), root[1:].T @ root[1:]
    # The other clusters add one independent chi-square term.
    squares = share**2 * model.inflation
    rest = max(1 - share[dominant].sum(), 1e-9)
    rest_df = rest**2 / max(squares.sum() - squares[dominant].sum(), 1e-6 * rest**2)

    def excess(df: float) -> float:
        critical = special.stdtrit(df, _TAIL / 2) ** 2
        *negative, positive = np.linalg.eigvalsh(estimate - critical * residuals)
        # Craig's form of the normal tail turns the mean over chi-square variables into a product.
        scale = max(positive, 1e-12) * _SINES
        logs = np.log1p(np.abs(negative)[:, None] / scale).sum(axis=0)
        return float(
            np.exp(-(logs + rest_df * np.log1p(critical * rest / rest_df / scale)) / 2).mean() - _TAIL
        )

    satterthwaite = max(1 / float(squares.sum()), 1)
    if satterthwaite >= MOST_DF or excess(satterthwaite) >= 0:
        return 1.0
    inverse = 1 / MOST_DF
    if excess(MOST_DF) > 0:
        inverse = optimize.brentq(lambda each: excess(1 / each), inverse, 1 / satterthwaite, xtol=1e-6)
    return float(1 / (1 - _CORRECTION_SHARE + _CORRECTION_SHARE * inverse * satterthwaite))


def _covariance(model: WorkingModel, k: Floats, dominant: Ints, share: Floats) -> Floats:
    """Of the estimate's error, and then of the dominant clusters' influences as the residuals show them."""
    rho, clusters, k = model.correlation, model.clusters, k * model.deviation
    shared, own = clusters.pairs, clusters.squares
    # Dominant clusters × cells: what the cell's mean takes from an influence, and how the two covary.
    mean_term = clusters.parts[dominant].toarray() * k * ~clusters.singleton
    pairs = sparse.csr_array(clusters.pair_to_cluster[dominant] * (shared @ k))
    along = rho * (pairs @ shared).toarray() + (1 - rho) * own[dominant].toarray() * k
    # The covariance of the cell means, times that term.
    spread = rho * (shared.T @ (shared @ mean_term.T)) + (1 - rho) * own.sum(axis=0)[:, None] * mean_term.T
    joint = np.ones((len(dominant) + 1,) * 2)
    joint[1:, 1:] = np.diag(share) - along @ mean_term.T - mean_term @ along.T + mean_term @ spread
    joint[0, 1:] = joint[1:, 0] = share - k @ spread
    # The correction for leverage gives each its variance back.
    scale = np.sqrt(np.append(1, share) / joint.diagonal().clip(min=1e-15))
    return np.asarray(joint * scale * scale[:, None])

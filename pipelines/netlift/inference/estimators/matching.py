"""Nearest-neighbour matching on the propensity score, with replacement, inside strata.

Estimates each level's mean outcome, had it served every row. Assumes no confounding given the strata and
covariates, and overlap. An outcome model corrects the bias of inexact matches (Abadie and Imbens, 2011).
"""

import numpy as np
from scipy import special

from netlift.inference.arrays import Flags, Floats, Ints, number, sum_by
from netlift.inference.fit import Estimator, FitMetric
from netlift.inference.question import Question
from netlift.inference.sample import Sample

MATCHES = 4


def _for_sample(sample: Sample, question: Question) -> FitMetric:
    # scikit-learn takes a second to load.
    from netlift.inference.estimators.augmented import Augmented, WeightingRule

    return Augmented(sample, question, WeightingRule(_is_informative, _implied_propensity)).fit


def _is_informative(logged: Floats, level: Ints, stratum: Ints) -> Flags:
    """Where propensities vary inside a cell, a router may have used what no covariate shows."""
    cell, first = number(stratum, level)
    return np.asarray(logged != logged[first][cell])


def _implied_propensity(estimated: Floats, level: Ints, stratum: Ints, weight: Floats) -> Floats:
    return weight / match_weights(estimated, level, stratum, weight)


def match_weights(propensities: Floats, level: Ints, stratum: Ints, weight: Floats) -> Floats:
    """Each row's matching weight: its own, plus its share of every row that it is a match for.

    For each level, every row of another level takes that level's nearest rows by the log odds of getting it,
    and all that tie with them. They share its weight in proportion to their own.
    """
    total = weight.copy()
    for m in range(propensities.shape[1]):
        # Whole numbers, so that ties are exact and strata cannot run into each other.
        score = np.rint(special.logit(propensities[:, m].clip(0, 1)).clip(-20, 20) * 1e6).astype(np.int64)
        key = stratum * 10**8 + score
        donors = np.flatnonzero(level == m)
        donors = donors[np.argsort(key[donors], kind="stable")]
        targets = np.flatnonzero((level != m) & np.isin(stratum, stratum[donors]))
        start, stop = _nearest(key[donors], stratum[donors], key[targets], stratum[targets])
        before = np.concatenate([[0], np.cumsum(weight[donors])])
        each = weight[targets] / np.maximum(before[stop] - before[start], weight[donors][start])
        steps = sum_by(start, each, len(before)) - sum_by(stop, each, len(before))
        total[donors] += weight[donors] * np.cumsum(steps)[:-1].clip(min=0)
    return total


def _nearest(donors: Ints, donor_strata: Ints, targets: Ints, target_strata: Ints) -> tuple[Ints, Ints]:
    """Each target's matches, as a slice of the sorted donors."""
    first = np.searchsorted(donor_strata, target_strata)
    last = np.searchsorted(donor_strata, target_strata, "right")
    # A window moves on by one when the donor after it is nearer than its first.
    start = np.searchsorted(donors[:-MATCHES] + donors[MATCHES:], 2 * targets)
    start = np.maximum(np.minimum(start, last - MATCHES), first)
    stop = np.minimum(start + MATCHES, last)
    reach = np.maximum(np.abs(targets - donors[start]), np.abs(donors[stop - 1] - targets))
    return np.searchsorted(donors, targets - reach), np.searchsorted(donors, targets + reach, "right")


ESTIMATOR = Estimator(
    "Matching on the estimated propensity, corrected by an outcome model.", _for_sample, flexible=True
)

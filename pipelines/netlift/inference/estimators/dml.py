"""Double machine learning.

Estimates each level's mean outcome, had it served every row. Assumes no confounding given the strata and
covariates, and overlap. This is the cross-fitted, augmented inverse-propensity estimator (Chernozhukov et
al., 2018), with the weights normalised inside each stratum and level.
"""

import numpy as np

from netlift.inference.arrays import Flags, Floats, Ints, level_shares
from netlift.inference.fit import Estimator, FitMetric
from netlift.inference.question import Question
from netlift.inference.sample import Sample

# An estimated propensity is at least this part of the level's share of the stratum: 0.01 for two equal ones.
_PROPENSITY_FLOOR = 0.02


def _for_sample(sample: Sample, question: Question) -> FitMetric:
    # scikit-learn takes a second to load.
    from netlift.inference.estimators.augmented import Augmented, WeightingRule

    return Augmented(sample, question, WeightingRule(_is_informative, _clipped_propensity)).fit


def _is_informative(logged: Floats, level: Ints, stratum: Ints) -> Flags:
    """A propensity of 1 is what a row gets when none was logged."""
    return logged < 1


def _clipped_propensity(estimated: Floats, level: Ints, stratum: Ints, weight: Floats) -> Floats:
    own = np.arange(len(level)), level
    return np.asarray(
        np.maximum(estimated[own], _PROPENSITY_FLOOR * level_shares(level, stratum, weight)[own])
    )


ESTIMATOR = Estimator(
    "Double machine learning: cross-fitted models of the outcome and the propensity.",
    _for_sample,
    flexible=True,
)

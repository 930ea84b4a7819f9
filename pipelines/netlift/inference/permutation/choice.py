"""Choosing the permutation test: shuffling levels inside strata, or flipping the clusters' signs.

It tests the null of no effect. Shuffles assume that units are exchangeable inside a stratum, and use a
studentized statistic (Chung and Romano, 2013). Flips assume that the clusters' influence values are
independent and symmetric (Canay, Romano and Shaikh, 2017).
"""

import numpy as np

from netlift.inference.arrays import Singles, nested
from netlift.inference.contrasts import Contributions, Effects
from netlift.inference.sample import Sample


def can_shuffle(sample: Sample, units_declared: bool) -> bool:
    """Whether units can change levels inside strata. If not, the clusters' signs are flipped."""
    if not nested(sample.unit, sample.stratum):
        return False
    paired = nested(sample.stratum, sample.cluster)
    return nested(sample.cluster, sample.unit) or (units_declared and not paired)


def parts_under_null(effects: Effects, parts: Contributions) -> Singles:
    """Clusters × contrasts: residuals from a fit with no effect. They add up to the effect."""
    # Residuals under the null are not shrunk by fitting the effect, so the leverage correction is undone.
    influence = parts.influence / np.sqrt(np.maximum(parts.inflation, 1))[:, None]
    # The effect is added back to cells by their share of its variance, and inside a cell by weight.
    share = np.zeros_like(influence)
    for term in effects.terms:
        model, k = (
            term.fit.working_model,
            term.fit.cells.to_means @ term.weighted_contrast(effects.levels, effects.contrast),
        )
        share += model.clusters.parts @ (
            k**2 * (model.clusters.squares.sum(axis=0) * model.deviation**2)[:, None]
        )
    share /= np.maximum(share.sum(axis=0), 1e-300)
    total = influence + (effects.effect - influence.sum(axis=0)) * share
    return np.asarray(total / np.maximum(np.abs(total).max(axis=0), 1e-300), np.float32)

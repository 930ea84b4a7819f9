"""Anytime-valid inference: confidence sequences for a contrast, and the sample-ratio test.

The bounds hold however often the data are looked at. They assume independent clusters.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from netlift.inference.arrays import Floats
from netlift.inference.contrasts import Effects

# The information at which the mixture is centred: that of 100 units, split evenly.
_MIXTURE = 25.0
# Dirichlet priors for gross, moderate and slight mismatches.
_CONCENTRATIONS = np.array([2.0, 100.0, 5000.0])[:, None]
# An outcome that has not varied yet is allowed this many unseen extreme values in each level.
_PSEUDO_EVENTS = 2


@dataclass(frozen=True)
class Gap:
    """One level minus another. Each of its bounds is one-sided, and holds at every look at once."""

    effects: Effects

    @property
    def effect(self) -> float:
        return float(self.effects.effect[0])

    @property
    def se(self) -> float:
        return math.sqrt(self.effects.variance[0] + self._unseen_variance)

    def low(self, alpha: float, growth: float = 1) -> float:
        """`growth` projects the bound to that many times the data."""
        return self.effect - self._radii(alpha, growth)[0]

    def high(self, alpha: float, growth: float = 1) -> float:
        return self.effect + self._radii(alpha, growth)[1]

    def _radii(self, alpha: float, growth: float) -> list[float]:
        tail = sequential_tail(growth * information(self.effects), alpha)
        critical = -special.stdtrit(self.effects.df * growth, tail)
        variances = (error[0] ** 2 + self._unseen_variance for error in self.effects.errors(critical))
        return [float(critical[0]) * math.sqrt(variance / growth) for variance in variances]

    @property
    def _unseen_variance(self) -> float:
        flat = [term for term in self.effects.terms if not term.fit.margins.span]
        sizes = (
            term.fit.margins.size[np.searchsorted(term.fit.levels, self.effects.levels)] for term in flat
        )
        return sum(
            _PSEUDO_EVENTS * t.weight**2 * float((n**-2.0).sum()) for t, n in zip(flat, sizes, strict=True)
        )


def information(effects: Effects) -> Floats:
    """Each contrast's precision, in units of one row's: n/4 for a gap among n rows that are split evenly."""
    main = max(effects.terms, key=lambda term: abs(term.weight))
    size = main.fit.margins.size[np.searchsorted(main.fit.levels, effects.levels)]
    # Scaled to a gap between two levels, so that one level against the mean of both is the same test.
    scale = np.maximum(np.abs(effects.contrast).sum(axis=0) / 2, 1e-300)
    return np.asarray(1 / np.maximum((1 / size) @ (effects.contrast / scale) ** 2, 1e-12))


def sequential_tail(information: Floats, alpha: float) -> Floats:
    """The tail probability at which one look must be tested, for all looks together to err with `alpha`.

    The one-sided normal mixture of Waudby-Smith et al., "Time-uniform central limit theory and asymptotic
    confidence sequences" (2024).
    """
    r = information / _MIXTURE
    boundary = np.sqrt(2 * (1 + 1 / r) * np.log1p(np.sqrt(1 + r) / (2 * alpha)))
    return np.asarray(special.ndtr(-np.minimum(boundary, 30)))


def sequential_p(p_value: Floats, information: Floats) -> Floats:
    """The two-sided level at which the confidence sequence just reaches zero: `sequential_tail`, inverted."""
    r, z = information / _MIXTURE, special.ndtri(np.maximum(p_value / 2, 1e-200))
    evidence = np.maximum(np.expm1(z**2 / (2 * (1 + 1 / r))), 1e-100)
    return np.asarray(np.minimum(np.sqrt(1 + r) / evidence, 1))


def mismatch_evidence(counts: Sequence[int], shares: Sequence[float]) -> float:
    """The log Bayes factor against the planned shares. If they hold, P(it ever exceeds -ln p) ≤ p.

    The Dirichlet-multinomial test of Lindon and Malek, "Anytime-valid inference for multinomial count
    data" (2022). The factors of successive phases multiply.
    """
    n, p = np.asarray(counts, float), np.asarray(shares, float) / math.fsum(shares)
    prior = _CONCENTRATIONS * p
    marginal = (special.gammaln(prior + n) - special.gammaln(prior)).sum(axis=1) - (
        special.gammaln(prior.sum(axis=1) + n.sum()) - special.gammaln(prior.sum(axis=1))
    )
    return float(np.logaddexp.reduce(marginal) - math.log(len(marginal)) - n @ np.log(p))

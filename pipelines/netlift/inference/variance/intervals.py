"""Interval limits: score corrections for rare outcomes, and `skewness` for long tails.

The corrections follow Wilson (1927) and Newcombe (1998), and treat the levels as independent.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from netlift.inference.arrays import Flags, Floats
from netlift.inference.variance.skewness import Tails

RARE_EVENTS = 20
_COMMON = 0.2


@dataclass(frozen=True)
class Margins:
    """Each level's marginal distribution, measured from the lowest value of any level."""

    span: float
    mean: Floats
    outcome_variance: Floats  # of single outcomes
    size: Floats  # the effective sample size
    variance: Floats  # of its adjusted mean, estimated from the residuals
    grouped: bool  # whether clusters hold several rows of a level
    nearly_constant: bool  # whether nine rows in ten have the lowest value, or the highest
    tails: Tails | None = None  # if some level is too small for the outcome's long right tail
    added_variance: Floats | float = 0.0  # of its adjusted mean, from errors that the rows do not show

    def extra_variance(self, critical: Floats) -> tuple[Floats, Floats]:
        """Contrasts × levels: the variance to add below and above a level's mean.

        With few events the residuals understate the variance on one side, and with none it is zero.
        There the distance to Wilson's limit replaces the level's own variance. For two independent
        proportions that gives Newcombe's hybrid score interval. Outcomes that are not 0 or 1 are scaled
        to their range, and count as more trials in proportion to their smaller spread.
        """
        if self.span == 0:
            added = np.zeros((len(critical), len(self.mean))) + self.added_variance
            return added, added
        p, n, rare = self._trials()
        binomial = p * (1 - p)
        z = critical[:, None]
        centre = (p + z**2 / (2 * n)) / (1 + z**2 / n)
        half = z * np.sqrt(binomial / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
        counted = np.minimum(binomial / n * self.span**2, self.variance)
        below, above = ((self.span * (half + side * (p - centre)) / z) ** 2 - counted for side in (1, -1))
        below, above = below * rare, above * rare
        if self.tails:
            needed = self.tails.variance_above(self.mean, self.variance, self.outcome_variance, critical)
            above = np.maximum(above, needed)
        return below + self.added_variance, above + self.added_variance

    @property
    def any_rare(self) -> bool:
        return self.span > 0 and bool(self._trials()[2].any())

    def _trials(self) -> tuple[Floats, Floats, Flags]:
        """Each level as a proportion of so many trials, and whether its events are few."""
        p, spread = np.clip(self.mean / self.span, 0, 1), self.outcome_variance / self.span**2
        binomial, flat = p * (1 - p), spread < 1e-20
        pooled = spread.sum() / binomial.sum() if not flat.all() else 1.0
        n = self.size / np.where(flat, pooled, spread / np.maximum(binomial, 1e-300))
        least = np.minimum(p, 1 - p)
        # Few clusters make few trials even of a common outcome, and the degrees of freedom allow for that.
        common = self.grouped & (least > _COMMON)
        return p, n, flat | ((n * least < RARE_EVENTS) & ~common)


def t_critical(tail: float | Floats, df: Floats) -> Floats:
    """The value that Student's t exceeds with this probability."""
    return np.asarray(-special.stdtrit(df, tail))

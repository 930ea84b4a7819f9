"""How many sessions it takes to detect a gap."""

import math

from scipy import special


def sessions_needed(variance: float, gap: float, alpha: float = 0.05, power: float = 0.8) -> int:
    """The sessions in each of two equal arms for a two-sided test, at one look, to detect `gap`.

    `variance` is that of one session's outcome, times any design effect.
    """
    z = float(special.ndtri(1 - alpha / 2) + special.ndtri(power))
    return math.ceil(2 * variance * (z / gap) ** 2)

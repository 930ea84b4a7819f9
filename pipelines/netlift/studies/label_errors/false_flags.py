"""The share of messages that are flagged falsely, from the flags alone.

False flags are taken to fall on all messages alike. Two estimates follow. Each is too high where its own
further assumption fails, so the lower is used.
"""

import math

import numpy as np
import polars as pl
from scipy import special

from netlift.inference.arrays import Floats, mean_by

# Above the shipped classifier's rate on real traffic. More flags than this are taken to be true.
_MOST_RATE = 0.1
# The relative error allowed for the assumptions, and the most that is added where the estimates differ.
_DOUBT, _MOST_MISFIT = 0.1, 0.2
_EM_STEPS = 400


def false_flag_rate(messages: pl.DataFrame, label: str) -> tuple[float, float]:
    """The rate and its standard error. `messages` are in order, with `level` and `follow_ups`."""
    lowest, n = _lowest_rate(messages, label)
    if not lowest:
        return 0.0, 0.0
    fitted = _mixture_rate(messages, label)
    rate = round(min(lowest, fitted, _MOST_RATE), 6)
    doubt = _DOUBT * rate + min(max(fitted - rate, 0), _MOST_MISFIT * rate)
    return rate, math.sqrt(rate * (1 - rate) / n + doubt**2)


def _lowest_rate(messages: pl.DataFrame, label: str) -> tuple[float, float]:
    """Of the level and kind of message whose rate is most surely low: that rate, and its messages."""
    flag, number = pl.col(label), pl.col("number")
    before = flag.cum_sum() - flag
    at_start = pl.when(pl.col("position").is_first_distinct()).then(before).forward_fill()
    messages = messages.with_columns(earlier=before > at_start, just_before=flag.shift(1) & (number > 1))
    kinds = (
        number > 0,
        number > 1,
        number < pl.col("follow_ups"),
        (number > 2) & ~pl.col("earlier"),
        pl.col("earlier") & ~pl.col("just_before"),
    )
    cells = pl.concat(
        messages.filter(kind).group_by("level").agg(flags=flag.sum(), n=pl.len()).sort("level")
        for kind in kinds
    )
    flags, n = (cells[name].cast(pl.Float64).to_numpy() for name in ("flags", "n"))
    lowest = np.argmin(special.betaincinv(flags + 1, n - flags + 1, 0.995))
    return float(flags[lowest] / n[lowest]), float(n[lowest])


def _mixture_rate(messages: pl.DataFrame, label: str) -> float:
    """Maximum likelihood, by EM, if a session has at most one true flag, with a chance for each level."""
    sessions = messages.group_by("level", "position").agg(n=pl.len(), flags=pl.col(label).sum())
    cells = sessions.group_by("level", "n", "flags").len().sort("level", "n", "flags")
    level = cells["level"].rank("dense").cast(pl.Int64).to_numpy() - 1
    n, flags, count = (cells[name].cast(pl.Float64).to_numpy() for name in ("n", "flags", "len"))
    has_true: Floats = 0.5 * (flags > 0).astype(np.float64)
    for _ in range(_EM_STEPS):
        rate = max(float(count @ (flags - has_true) / max(float(count @ (n - has_true)), 1e-9)), 1e-12)
        chance = mean_by(level, has_true, count)[level]
        odds = chance * flags / (n * rate)
        has_true = odds / np.maximum(1 - chance + odds, 1e-300)
    return rate

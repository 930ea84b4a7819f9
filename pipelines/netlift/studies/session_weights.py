"""Session weights: the cap on heavy users, and the decay with age."""

from datetime import date

import numpy as np
import polars as pl

# Below this a level's weights would vanish in rounding, and with them its estimate.
_LEAST_DECAY = 1e-4


def user_cap_weights(user: pl.Series, multiple: float | None) -> pl.Series:
    """Per row, a weight of at most 1 that leaves no user heavier than `multiple` average users.

    The average is taken after capping, so that one huge user cannot raise it. Repeating everybody's rows
    changes no weight. A row with no user stands alone, and keeps its weight.
    """
    totals = np.sort(user.drop_nulls().unique_counts().to_numpy().astype(np.float64))[::-1]
    if multiple is None or len(totals) <= multiple:
        return pl.ones(len(user), eager=True)
    # With the k heaviest at the cap c: c = multiple * (k * c + the others' total) / users.
    room = len(totals) / multiple - np.arange(len(totals))
    cap = float((np.cumsum(totals[::-1])[::-1][room > 0] / room[room > 0]).min())
    own = pl.when(pl.col("user").is_not_null()).then(cap / pl.len().over("user")).otherwise(1.0)
    return user.to_frame("user").select(own.clip(upper_bound=1)).to_series()


def decay(as_of: date, half_life_days: float | None) -> pl.Expr:
    """Halves with every half-life of age. A session with no date has no age."""
    if half_life_days is None:
        return pl.lit(1.0)
    age = (pl.lit(as_of) - pl.col("session_date")).dt.total_days().fill_null(0)
    return (0.5 ** (age / half_life_days)).clip(lower_bound=_LEAST_DECAY)

"""Without reviews: giving every level the same exposure to false corrections and complaints.

Each message can be flagged falsely, so a longer session collects more false flags. Holding length equal would
hide real gaps, since a real correction lengthens its session. Instead, only the false flags are evened out.
"""

from collections.abc import Callable

import numpy as np
import polars as pl

from netlift.inference.arrays import Floats, mean_by
from netlift.inference.columns import dense_ranks
from netlift.inference.least_squares import equal_means_p
from netlift.studies.label_errors.correction import Correction
from netlift.studies.label_errors.false_flags import false_flag_rate
from netlift.warehouse.analysis import Window

# A difference in length that could be chance is already in the interval.
_CHANCE = 0.01
_LEAST_SHIFT = 0.001
_NOTE = (
    "Sessions differ in length, and the false corrections and complaints that longer ones collect are evened "
    "out. `netlift review` would measure them."
)


def _any_flag(values: Floats, messages: Floats, rate: float) -> Floats:
    spared = (1 - rate) ** messages
    return np.asarray((spared - spared.mean()) * (1 - values.mean()) / spared.mean())


def _count(values: Floats, messages: Floats, rate: float) -> Floats:
    return np.asarray(rate * (messages.mean() - messages))


def _credit(values: Floats, messages: Floats, rate: float) -> Floats:
    # The mean of 1 / (1 + F), for a binomial number F of false flags.
    kept = (1 - (1 - rate) ** (messages + 1)) / ((messages + 1) * rate)
    return np.asarray((kept.mean() - kept) * values.mean() / kept.mean())


# By label and metric: what to add to each session, had it the average exposure. The additions sum to 0.
_SHIFTS: dict[str, dict[str, Callable[[Floats, Floats, float], Floats]]] = {
    "correction": {"correction": _any_flag, "correction_count": _count, "correction_credit": _credit},
    "complaint": {"complaint": _any_flag, "complaint_credit": _credit},
}


def correct_for_length(frame: pl.DataFrame, window: Window) -> Correction:
    """`frame` is a study's, with `follow_ups`."""
    names = frame["level"].unique().sort().to_list()
    level = dense_ranks(frame["level"]) - 1
    lengths = frame["follow_ups"].cast(pl.Float64).to_numpy()
    if equal_means_p(lengths, level) >= _CHANCE:
        return Correction()
    messages = window.follow_ups.join(frame.select("position", "level", "follow_ups"), on="position")
    messages = messages.sort("position", "number")
    known = {metric.name: metric.column for metric in window.metrics}
    columns, variance = [], {}
    for label, shifts in _SHIFTS.items():
        flags = messages.group_by("position").agg(pl.col(label).sum())
        flagged = frame.select("position").join(flags, on="position", how="left", maintain_order="left")
        unflagged = lengths - flagged[label].fill_null(0).to_numpy()
        if equal_means_p(unflagged, level) >= _CHANCE:
            continue
        rate, error = false_flag_rate(messages, label)
        for name in (name for name in shifts if rate and name in known):
            values = frame[known[name]].cast(pl.Float64).to_numpy()
            if not (measured := ~np.isnan(values)).any():
                continue
            shift = np.zeros(len(values))
            # Counted from the unflagged messages, the exposure leaves out those that real trouble added.
            shift[measured] = shifts[name](values[measured], unflagged[measured] / (1 - rate), rate)
            means = mean_by(level, shift, 1.0 * measured)
            if np.abs(means).max() >= _LEAST_SHIFT:
                columns.append(pl.Series(known[name], values + shift, nan_to_null=True))
                # Doubled, because one rate moves all the levels, and intervals take them as independent.
                added = 2 * means**2 * (error / rate) ** 2
                variance[known[name]] = dict(zip(names, added.tolist(), strict=True))
    return Correction("length", tuple(columns), variance, (_NOTE,)) if columns else Correction()

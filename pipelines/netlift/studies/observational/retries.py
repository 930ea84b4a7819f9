"""Finding the sessions that take up a task which has just failed.

Such a task is harder than a fresh one, so it would count against whichever level is asked to rescue it. Not
every session after a failure is a retry. So sessions are sorted by how soon they follow and by whether the
level changed, and a class is left out if it is more common after a failure than after a success. That depends
on no outcome of the sessions left out, so a mistake costs precision and adds no bias.
"""

import numpy as np
import polars as pl

from netlift.inference.arrays import Flags, Ints
from netlift.inference.question import MIN_UNITS

_MINUTES = (30, 240, 2880)
# Parallel work can put other sessions between a failure and its retry.
_LAGS = (1, 2)
_Z_EXCESS, _Z_CERTAIN = 2.5, 4.0
# A quick change of level after a failure is left out untested, if it costs no level more than this.
_CHEAP = 0.03
_OUTCOME = "metric:task_success"
_TROUBLE = ("metric:abandonment", "metric:unsettled_correction", "metric:unrepaired_failure")


def find_retries(frame: pl.DataFrame) -> Flags:
    """Per session. It takes stronger evidence if a level would be left with too few sessions to compare."""
    retry = _suspects_in_excess(frame, _Z_EXCESS, _CHEAP)
    level = frame["level"].rank("dense").to_numpy()
    before, after = np.bincount(level), np.bincount(level, ~retry)
    if ((before >= MIN_UNITS) & (after < MIN_UNITS)).any():
        return _suspects_in_excess(frame, _Z_CERTAIN, 0)
    return retry


def _suspects_in_excess(frame: pl.DataFrame, z: float, cheap: float) -> Flags:
    """A task failed if its recorded outcome says so or, with none, if trouble was open at its end."""
    trouble = pl.any_horizontal(False, *(pl.col(name) > 0 for name in _TROUBLE if name in frame.columns))
    recorded = pl.col(_OUTCOME) == 0 if _OUTCOME in frame.columns else pl.lit(None, pl.Boolean)
    rows = (
        frame.with_row_index("row")
        .drop_nulls("started_at")
        .select(
            "row",
            level=pl.col("level").rank("dense").cast(pl.Int64),
            place=pl.col("row").min().over("user", "project"),
            start=pl.col("started_at").dt.epoch("s") / 60,
            end=pl.coalesce("ended_at", "started_at").dt.epoch("s") / 60,
            failed=recorded.fill_null(trouble).fill_null(False),
        )
        .sort("place", "start", "row")
    )
    row, level, place, start, end, failed = (column.to_numpy() for column in rows)
    retry = np.zeros(len(frame), bool)
    if not failed.any():
        return retry
    for lag in _LAGS:
        follows = (place[lag:] == place[:-lag]) & (start[lag:] > start[:-lag]) & ~retry[row[lag:]]
        wait = np.searchsorted(_MINUTES, start[lag:] - end[:-lag])
        for band in range(len(_MINUTES) if lag == 1 else 1):
            for changed in (True, False):
                in_class = follows & (wait == band) & ((level[lag:] != level[:-lag]) == changed)
                suspects = in_class & failed[:-lag]
                cost = np.bincount(level[lag:][suspects], minlength=level.max() + 1) / np.bincount(
                    level
                ).clip(1)
                is_cheap = (lag, band, changed) == (1, 0, True) and cost.max() <= cheap
                if is_cheap or _is_in_excess(in_class, failed[:-lag], level[:-lag], z):
                    retry[row[lag:][suspects]] = True
    return retry


def _is_in_excess(in_class: Flags, failed: Flags, level: Ints, z: float) -> bool:
    """A one-sided Mantel-Haenszel test, inside the earlier session's level."""
    n = np.bincount(level).clip(1)
    rate, failures = np.bincount(level, in_class) / n, np.bincount(level, failed)
    variance = (rate * (1 - rate)) @ (failures * (1 - failures / n))
    return bool((in_class & failed).sum() - rate @ failures - 0.5 > z * np.sqrt(variance))

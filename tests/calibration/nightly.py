"""The nightly run's own design, estimator and claims, on a window whose sessions a world redraws."""

from dataclasses import replace
from unittest.mock import patch

import polars as pl

from netlift.config.estimation import Estimation
from netlift.steps import results

QUICK = Estimation(permutations=0, method_comparison_sessions=0)


def redrawn(window, keep=None, assigned=(), **columns):
    """The window with other values in its sessions' columns or metrics, in the order of `position`.

    `assigned` has columns of the assignments, whose arm follows `model`.
    """
    metrics = {metric.name: metric.column for metric in window.metrics}
    sessions = window.sessions.with_columns(
        pl.Series(metrics.get(name, name), values, pl.Float64 if name in metrics else None, strict=False)
        for name, values in columns.items()
    )
    assignments = window.assignments
    if len(assignments):
        assignments = assignments.with_columns(arm=sessions["model"], **dict(assigned))
    return replace(
        window, sessions=sessions if keep is None else sessions.filter(keep), assignments=assignments
    )


def leaderboard(window, settings=QUICK):
    """Skips the diagnostics, which take most of the time and change no estimate."""
    with patch.object(results, "_diagnostic_tables", return_value={}):
        computed = results.compute_pieces(window, results.plan(window, settings), settings)
    return results.merge(computed, settings)["leaderboard"]

"""Raw rates by stratum and by length. They are descriptive, with no test."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from netlift.inference.arrays import number, summing
from netlift.inference.columns import dense_ranks
from netlift.studies.leaderboard import metric_directions, named, oriented
from netlift.studies.study import Study
from netlift.warehouse.analysis import Metric

_LENGTHS = {"11+": 11, "4-10": 4, "2-3": 2, "1": 1}
_DESCRIPTIVE = (
    "Descriptive only. A model causes a session's length, so these rates do not compare like with like."
)


def stratum_effects(study: Study) -> pl.DataFrame:
    shares = study.sessions.group_by("stratum").agg(stratum_share=pl.len() / len(study.sessions))
    cells = _rates(study.sessions, "stratum", study.metrics).join(shares, on="stratum", maintain_order="left")
    # Rounding hides the order in which threads added the values up.
    rate, baseline = pl.col("rate"), pl.col("rate").mean().over("stratum", "metric").round(12)
    return cells.with_columns(
        baseline_rate=baseline,
        net_improvement=pl.when(pl.len().over("stratum", "metric") > 1).then(
            oriented(rate - baseline, baseline - rate)
        ),
    )


def length_breakdown(study: Study) -> pl.DataFrame:
    length = pl.coalesce(
        pl.when(pl.col("human_turns") >= least).then(pl.lit(name)) for name, least in _LENGTHS.items()
    )
    columns = "level", "user", *(metric.column for metric in study.metrics)
    frame = study.sessions.select(*columns, session_length=length).drop_nulls("session_length")
    return _rates(frame, "session_length", study.metrics).with_columns(note=pl.lit(_DESCRIPTIVE))


def _rates(frame: pl.DataFrame, key: str, metrics: Sequence[Metric]) -> pl.DataFrame:
    """Per value of the key, level and measured metric: n, n_users and rate."""
    cell, first = number(*(dense_ranks(frame[name]) for name in (key, "level")))
    user = frame["user"].cast(pl.Int64).fill_null(-1).to_numpy()
    cell_user, cell_user_first = number(cell, user + 1)
    labels = frame.select(key, "level")[first]
    by_cell, by_user = summing(cell), summing(cell_user, (user >= 0).astype(np.float64))
    parts = []
    for metric in metrics:
        values = frame[metric.column].to_numpy()
        known = ~np.isnan(values)
        n, has_value = (by_cell @ known).astype(np.int64), by_user @ known > 0
        parts.append(
            labels.with_columns(
                metric=pl.lit(metric.column),
                n=n,
                n_users=np.bincount(cell[cell_user_first][has_value], minlength=len(first)),
                rate=(by_cell @ np.where(known, values, 0) / np.maximum(n, 1)).round(12),
            )
        )
    return named(pl.concat(parts).filter(pl.col("n") > 0), metric_directions(metrics)).sort(
        key, "metric", "level"
    )

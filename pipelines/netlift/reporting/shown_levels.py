"""Scores against the average of the levels that a public report shows.

Scores against an average add up to zero, so any that counted a withheld level would give it away.
"""

import duckdb
import numpy as np
import polars as pl

from netlift.reporting.disclosure import Disclosure
from netlift.sql import load_sql

_KEY = ["population", "component", "scope", "metric"]
_OF_OLD_BASELINE = ("p_value", "p_adjusted", "p_method", "relative_lift", "headroom_share", "next_step")
_ESTIMATE = ("adjusted_rate", "baseline_rate", "net_improvement", "se", "ci_low", "ci_high", "significant")
_RANKS = ("rank", "rank_best", "rank_worst")


def among_shown(
    database: duckdb.DuckDBPyConnection, rows: pl.DataFrame, disclosure: Disclosure
) -> pl.DataFrame:
    """`rows` are the leaderboard's rows that may be shown. Their order is kept."""
    exposing = database.sql(disclosure.exposing("leaderboard")).pl().select(_KEY).unique()
    rows = rows.with_row_index()
    affected = rows.filter(status="ok").join(exposing, on=_KEY, how="semi")
    if affected.is_empty():
        return rows.drop("index")
    pairs = database.sql(load_sql(__package__, "pair_errors")).pl().partition_by(_KEY, as_dict=True)
    rescored = [
        _rescore(levels, pairs.get(key)).cast(rows.schema)
        for key, levels in affected.partition_by(_KEY, as_dict=True).items()
    ]
    return pl.concat([rows.join(affected, on="index", how="anti"), *rescored]).sort("index").drop("index")


def _rescore(levels: pl.DataFrame, pairs: pl.DataFrame | None) -> pl.DataFrame:
    """With V the variances of the pairs, a level against the mean of k has ΣⱼVᵢⱼ/k − ΣV/2k²."""
    levels = levels.with_columns(baseline=pl.lit("uniform"), **dict.fromkeys(_OF_OLD_BASELINE))
    if levels.height == 1 or pairs is None:
        return levels.with_columns(status=pl.lit("single_level"), **dict.fromkeys((*_ESTIMATE, *_RANKS)))
    places = {name: place for place, name in enumerate(levels["level"])}
    gap, se, margin, is_significant = matrices = np.zeros((4, len(places), len(places)))
    for level, other, *figures in pairs.drop(_KEY).rows():
        if level in places and other in places:
            matrices[:, places[level], places[other]] = figures

    def against_mean(errors: np.ndarray) -> np.ndarray:
        return np.asarray(np.sqrt(np.maximum((errors**2).mean(1) - (errors**2).mean() / 2, 0)))

    effect, others = gap.mean(1), len(places) - 1
    wins, losses = ((is_significant * (side * gap > 0)).sum(1) for side in (1, -1))
    # A withheld level may be as good, so none is the leader.
    would_lead = (wins == others) & (levels["metric"][0] == "overall")
    return levels.with_columns(
        baseline_rate=pl.col("adjusted_rate").mean(),
        net_improvement=effect,
        se=against_mean(se),
        ci_low=effect - against_mean(margin),
        ci_high=effect + against_mean(margin),
        significant=np.maximum(wins, losses) == others,
        rank=pl.Series(effect).rank("min", descending=True),
        rank_best=1 + losses,
        rank_worst=np.maximum(len(places) - wins, 2),
        leader_veto=pl.when(pl.Series(would_lead)).then(pl.lit("Some scores are withheld.")),
    )

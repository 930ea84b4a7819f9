"""Whether the levels' sessions were graded equally often.

`result_credit` is the recorded outcome or, with none, the evidence. The two have different means, so equal
levels differ on it if one is graded more often. Reweighting the graded sessions would not help: it rewards a
level whose failures record no outcome. Only the evidence is then measured alike for all. But grading moves
a level's credit by no more than its gap in the graded share, so outcomes that differ by more still count.
"""

import numpy as np
import polars as pl
from scipy import special

from netlift.inference.arrays import Floats, mean_by, number, sum_by
from netlift.inference.question import MIN_UNITS

_CREDIT, _OUTCOME = "metric:result_credit", "metric:task_success"
# A gap in the graded share that chance gives this often is noise, which the score's interval holds.
_CHANCE = 0.02
# Beyond that, outcomes fade from the score over this gap plus one standard error, so that it never jumps.
_FADE = 0.02


def uneven_grading(frame: pl.DataFrame, stratum: str) -> float:
    """From 0, where the levels are graded equally often inside strata, to 1 where that could decide."""
    if not {_CREDIT, _OUTCOME} <= set(frame.columns):
        return 0.0
    rows = frame.select(
        pl.col("level", stratum).rank("dense").fill_null(0).cast(pl.Int64),
        cluster=pl.col("cluster").cast(pl.Int64).fill_null(-1 - pl.col("position").cast(pl.Int64)),
        graded=pl.col(_OUTCOME).is_not_null().cast(pl.Float64),
        credit=pl.col(_CREDIT).cast(pl.Float64),
        is_scored=pl.col(_CREDIT).is_not_null(),
    ).filter("is_scored", pl.col("is_scored").sum().over("level") >= MIN_UNITS)
    if rows["graded"].n_unique() < 2:
        return 0.0
    level, group, cluster, graded, credit = (rows[name].to_numpy() for name in rows.columns[:5])
    levels, cluster, ones = np.unique(level), number(cluster - cluster.min())[0], np.ones(len(rows))
    graded, credit = (values - mean_by(group, values, ones)[group] for values in (graded, credit))
    means, variances = mean_by(level, credit, ones), credit.var() / np.bincount(level).clip(1)
    limit = -special.ndtri(_CHANCE / 2 / (len(levels) if len(levels) > 2 else 1))
    uneven = 0.0
    for each in levels:
        own = (level == each) - mean_by(group, 1.0 * (level == each), ones)[group]
        if information := own @ own:
            gap = own @ graded / information
            parts = own * (graded - gap * own)
            # A small level that happens to be graded always, or a few clusters, show too little variance.
            independent = own**2 @ mean_by(group, (graded - gap * own) ** 2, ones)[group]
            error = np.sqrt(max(np.sum(sum_by(cluster, parts) ** 2), independent)) / information
            others = levels[levels != each]
            beyond = np.abs(means[others] - means[each]) - abs(gap)
            stands_out = _clearly(beyond, np.sqrt(variances[others] + variances[each]), limit).min()
            uneven = max(uneven, float(_clearly(abs(gap), error, limit) * (1 - stands_out)))
    return uneven


def _clearly(gap: Floats | float, error: Floats | float, limit: float) -> Floats:
    """From 0, for a gap within `limit` standard errors, to 1."""
    return np.asarray(np.clip((gap - limit * error) / (_FADE + error), 0, 1))

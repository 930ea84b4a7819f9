"""Covariate balance and overlap between the levels: the tables `balance` and `overlap`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from netlift.inference.arrays import Flags, Floats, Ints, mean_by, number, sum_by
from netlift.inference.columns import dense_ranks
from netlift.studies.components import column_of
from netlift.studies.study import Study
from netlift.warehouse.analysis import FEATURE, HISTORY

# The usual bound on a standardised difference (Austin, 2009), and how many standard errors rule out chance.
_IMBALANCE, _Z_LIMIT = 0.1, 3
_MOST_VALUES = 12


@dataclass(frozen=True)
class _Layout:
    """Per row, but for `names`."""

    names: pl.Series
    level: Ints
    block: Ints
    cell: Ints
    weight: Floats
    shared: Flags
    block_share: Floats
    part: Floats  # of its level's adjusted mean, with bridged strata left out


def balance(study: Study, others: list[str]) -> pl.DataFrame:
    rows, frame = _layout(study), study.frame
    cluster = frame["cluster"].fill_null(frame["position"]).cast(pl.Int64).to_numpy()
    level_cluster, first = number(rows.level, cluster)
    parts = []
    for name, x in _covariates(frame, others):
        known = ~np.isnan(x)
        x, ones = np.where(known, x, 0), known.astype(np.float64)
        mean, spread = x[known].mean(), x[known].std()
        scale = spread if spread > 1e-12 * abs(mean) else np.inf
        own = np.where(sum_by(rows.level, ones) > 0, mean_by(rows.level, x, ones), np.nan)
        distance = x - mean_by(rows.block, x, rows.weight * known)[rows.block]
        part = rows.part * known * rows.shared
        total = sum_by(rows.level, part)
        total[total == 0] = np.nan
        gap = sum_by(rows.level, part * distance) / total
        squares = sum_by(level_cluster, part * (distance - np.nan_to_num(gap)[rows.level])) ** 2
        error = np.sqrt(sum_by(rows.level[first], squares)) / total
        # A handful of sessions can agree by chance, and then show no variance.
        error = np.maximum(
            error, np.sqrt(sum_by(rows.level, part**2) * np.mean(distance[known] ** 2)) / total
        )
        columns = {
            "level": rows.names,
            "covariate": name,
            "level_mean": own,
            "pool_mean": mean,
            "raw_difference": (own - mean) / scale,
            "adjusted_difference": gap / scale,
            "flagged": np.abs(gap) > np.maximum(_IMBALANCE * scale, _Z_LIMIT * error),
        }
        parts.append(pl.DataFrame(columns, nan_to_null=True))
    return pl.concat(parts).sort("covariate", "level")


def overlap(study: Study) -> pl.DataFrame:
    rows, frame = _layout(study), study.frame
    cells = number(rows.cell)[1]
    user = frame["user"].cast(pl.Int64).fill_null(-1).to_numpy()
    level_cluster, first = number(rows.level, user + 1)
    heaviest = np.zeros(len(rows.names))
    np.maximum.at(heaviest, rows.level[first], sum_by(level_cluster, rows.weight * (user >= 0)))
    counted = frame.group_by("level").agg(
        n=pl.len(),
        n_users=pl.col("user").drop_nulls().n_unique(),
        min_propensity=pl.col("logged_propensity").min(),
        capped_share=(pl.col("cap") < 1).sum() / pl.len(),
    )
    return counted.sort("level").with_columns(
        strata=np.bincount(rows.level[cells]),
        shared_strata=sum_by(rows.level[cells], rows.shared[cells].astype(np.float64)),
        overlap_share=mean_by(rows.level, rows.shared.astype(np.float64), np.ones(len(frame))),
        bridged_share=(1 - sum_by(rows.level[cells], rows.block_share[cells])).round(12).clip(0, 1),
        effective_n=sum_by(rows.level, rows.part) ** 2 / sum_by(rows.level, rows.part**2),
        top_user_share=pl.Series(
            np.where(heaviest > 0, heaviest, np.nan) / sum_by(rows.level, rows.weight), nan_to_null=True
        ),
    )


def _layout(study: Study) -> _Layout:
    frame = study.frame
    level = dense_ranks(frame["level"]) - 1
    block = number(frame[study.question.strata[0]].cast(pl.Int64).to_numpy())[0]
    cell, first = number(block, level)
    weight = frame["weight"].to_numpy()
    share = (sum_by(block, weight) / weight.sum())[block]
    inverse = weight / frame["propensity"].to_numpy()
    shared = (np.bincount(block[first]) > 1)[block]
    part = share * inverse / sum_by(cell, inverse)[cell]
    return _Layout(frame["level"].unique().sort(), level, block, cell, weight, shared, share, part)


def _covariates(frame: pl.DataFrame, others: list[str]) -> Iterator[tuple[str, Floats]]:
    for name, column in (
        ("task_category",) * 2,
        ("complexity",) * 2,
        *((name, column_of(name)) for name in others),
    ):
        values = frame[column].fill_null("unknown")
        counts = (
            values.to_frame("value").group_by("value").len().sort("len", "value", descending=[True, False])
        )
        if len(counts) > 1 or name == "task_category":
            for value in counts["value"].head(_MOST_VALUES):
                yield f"{name}={value}", (values == value).cast(pl.Float64).to_numpy()
    for name in frame.columns:
        if (name == "complexity_score" or name.startswith((FEATURE, HISTORY))) and frame[name].count():
            yield name, frame[name].to_numpy()

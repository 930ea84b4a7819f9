"""A frame as arrays, sorted by value so that the order of its rows cannot change a result."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from netlift.errors import UsageError
from netlift.inference.arrays import Floats, Ints, nested, number
from netlift.inference.columns import (
    as_covariate,
    as_numbers,
    as_ranks,
    as_text,
    check_columns,
    covariate_matrix,
    dense_ranks,
    read_weights,
)
from netlift.inference.drift import Switch
from netlift.inference.memo import Memo, Result
from netlift.inference.pooling import pool_strata, ratio_bias
from netlift.inference.question import POOLED_BASELINES, Question

# With fewer clusters than this, clustered errors say almost nothing.
FEW_CLUSTERS = 10
# In standard errors.
_MOST_RATIO_BIAS = 0.4


@dataclass(frozen=True)
class Sample:
    """One entry per row. Codes count from 0, and an outcome is NaN where it was not measured."""

    levels: tuple[str, ...]
    baseline_levels: Ints  # the codes of those that the baseline names
    level: Ints
    stratum: Ints
    strata: Ints  # rows × the columns whose combinations are the strata
    thin_stratum: Ints | None  # those combinations, if `stratum` pools them
    factors: Ints  # rows × fixed effects
    switches: tuple[Switch, ...]
    day: Ints  # this and the next are the timeline's, and empty without one
    within: Ints
    cluster: Ints
    unit: Ints
    weight: Floats
    propensity: Floats
    covariates: Floats
    outcomes: dict[str, Floats]
    clusters_dropped: bool
    _memo: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)

    def once(self, function: Callable[..., Result], *arguments: object) -> Result:
        """`function(self, *arguments)`, computed once for all the metrics that ask for it in turn."""
        return self._memo.call(function, self, *arguments)


def read_sample(frame: pl.DataFrame, question: Question) -> Sample:
    """The rows that have a level and a weight above zero."""
    check_columns(frame, question)
    if (names := as_text(frame[question.treatment])).has_nulls():
        frame, names = frame.filter(names.is_not_null()), names.drop_nulls()
    weight, propensity = read_weights(frame, question)
    strata = {f"s{i}": as_ranks(frame, name).fill_null(0) for i, name in enumerate(question.strata)}
    covariates = {f"x{i}": as_covariate(frame, name) for i, name in enumerate(question.covariates)}
    outcomes = {f"y{i}": as_numbers(frame, name) for i, name in enumerate(question.outcomes)}
    design = {
        "level": pl.Series(dense_ranks(names) - 1),
        "cluster": as_ranks(frame, question.cluster or question.unit),
        "unit": as_ranks(frame, question.unit),
        "weight": weight,
        "propensity": propensity,
    }
    factors = {f"f{i}": as_ranks(frame, name).fill_null(0) for i, name in enumerate(question.fixed_effects)}
    if timeline := question.timeline:
        design |= {"day": frame[timeline.day], "within": as_ranks(frame, timeline.within).fill_null(0)}
    rows = pl.DataFrame(strata | design | factors | covariates | outcomes).filter(pl.col("weight") > 0)
    stratum = np.zeros(len(rows), np.int64)
    for key in strata:
        stratum = number(stratum, rows[key].to_numpy())[0]
    level, first = number(rows["level"].to_numpy())
    levels = tuple(names.unique().sort().gather(rows["level"].gather(first)))
    _check_baseline(question, levels)
    order = _sorted_order(rows, number(number(stratum, level)[0], rows["cluster"].fill_null(0).to_numpy())[0])
    rows, stratum, level = rows[order], stratum[order], level[order]
    columns = rows.select(*strata).to_numpy() if strata else np.empty((len(rows), 0), np.int64)
    weights, propensities = rows["weight"].to_numpy(), rows["propensity"].to_numpy()
    pool = None
    if question.propensity and strata and levels and not factors:
        pool = pool_strata(
            level, stratum, columns, _own_group_if_null(rows["cluster"]), weights, propensities
        )
    stratum, thin_stratum = (stratum, None) if pool is None else (pool, stratum)
    cluster, unit, dropped = _clusters_and_units(rows, question, level, stratum)
    return Sample(
        levels=levels,
        baseline_levels=np.flatnonzero(np.isin(levels, question.baseline_levels)),
        level=level,
        stratum=stratum,
        strata=columns,
        thin_stratum=thin_stratum,
        factors=rows.select(*factors).to_numpy() if factors else np.empty((len(rows), 0), np.int64),
        switches=timeline.switches if timeline else (),
        day=rows["day"].to_numpy() if timeline else np.empty(0, np.int64),
        within=rows["within"].to_numpy() if timeline else np.empty(0, np.int64),
        cluster=cluster,
        unit=unit,
        weight=weights,
        propensity=propensities,
        covariates=covariate_matrix([rows[key] for key in covariates], len(rows)),
        # Each column is dropped as it is converted, so that the outcomes are not held twice.
        outcomes={
            name: rows.drop_in_place(key).to_numpy()
            for name, key in zip(question.outcomes, outcomes, strict=True)
        },
        clusters_dropped=dropped,
    )


def _sorted_order(rows: pl.DataFrame, leading: Ints) -> Ints:
    """The order by all columns. `leading` is the rank by the first few, which leaves few ties to sort."""
    order = np.argsort(leading)
    is_tied = np.bincount(leading)[leading] > 1
    tied = (
        rows.filter(is_tied)
        .select(pl.arg_sort_by(pl.lit(pl.Series("leading", leading[is_tied])), *rows.columns))
        .to_series()
    )
    order[is_tied[order]] = np.flatnonzero(is_tied)[tied.to_numpy()]
    return order


def cells_are_too_small(sample: Sample) -> bool:
    """Whether strata that could not be pooled leave a bias that is large beside the standard error."""
    if not np.ptp(sample.propensity):
        return False
    return ratio_bias(sample.level, sample.stratum, sample.propensity) > _MOST_RATIO_BIAS


def few_crossed_clusters(cluster: Ints, level: Ints) -> bool:
    """Whether the clusters are too few for cluster-robust errors, and most rows' clusters span levels.

    Rows then count as independent, and the result holds for these clusters only.
    """
    if not 0 < np.count_nonzero(np.bincount(cluster)) < FEW_CLUSTERS:
        return False
    levels = np.bincount(cluster[number(cluster, level)[1]])
    return bool((levels[cluster] > 1).mean() > 0.5)


def _clusters_and_units(
    rows: pl.DataFrame, question: Question, level: Ints, stratum: Ints
) -> tuple[Ints, Ints, bool]:
    """The clusters, the assigned units, and whether the clusters were too few to use."""
    each = np.arange(len(rows))
    cluster = _own_group_if_null(rows["cluster"])
    if question.unit:
        unit = _own_group_if_null(rows["unit"])
        if not nested(unit, cluster):
            raise UsageError(
                f"a unit of '{question.unit}' spans clusters of '{question.cluster}'. Cluster by the unit."
            )
        # A ramp moves a user from one arm to another, which makes two assignments.
        unit = number(unit, level)[0]
    else:
        unit = cluster if nested(cluster, level) and not question.fixed_effects else each
    if question.fixed_effects:
        return cluster, unit, False
    if rows["cluster"].is_null().all():
        # One row per level and stratum is a paired design: only differences between strata show its variance.
        paired = len(rows) > 0 and len(number(stratum, level)[1]) == len(rows)
        return (stratum if paired else each), unit, False
    named = rows["cluster"].is_not_null().to_numpy()
    are_strata = stratum.max() > 0 and nested(stratum, cluster) and nested(cluster, stratum)
    if few_crossed_clusters(cluster[named], level[named]) and not are_strata and unit.max() + 1 == len(rows):
        return each, each, True
    return cluster, unit, False


def _own_group_if_null(ranks: pl.Series) -> Ints:
    codes = ranks.fill_null(0).to_numpy()
    return number(np.where(codes > 0, codes, codes.max(initial=0) + 1 + np.arange(len(codes))))[0]


def _check_baseline(question: Question, levels: tuple[str, ...]) -> None:
    for name in question.baseline_levels:
        if name not in levels:
            known = ", ".join([*POOLED_BASELINES, *levels])
            raise UsageError(f"unknown baseline '{name}'. Use one of: {known}.")

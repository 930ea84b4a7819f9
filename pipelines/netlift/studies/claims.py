"""Which differences a run calls real: one family of tests, and the ranks and leaders that follow from it.

A level leads where its `rank_worst` on overall is 1. Reports read that and `significant`, and test nothing.
"""

from collections.abc import Sequence

import polars as pl

from netlift.inference import OVERALL
from netlift.inference.pairs import holm
from netlift.warehouse.scopes import ALL

# The headlines' share of alpha. With two arms, a leader's bound is then the one that a verdict uses.
_HEADLINE_SHARE = 0.7
# A confidence sequence needs evidence that accumulates for at least as long as it is read. A shorter window,
# or a half-life, gets Bonferroni's correction for this many nights.
NIGHTS = 90
_BOARD = ["population", "component", "scope", "metric"]


def adjust_within_metrics(
    effects: pl.DataFrame, pairs: pl.DataFrame, *, is_live: bool, accumulates: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Sets `p_adjusted` by Holm's method, over each metric's levels and pairs together.

    A live overall score is read every night, so its p-values first allow for that.
    """
    nightly = pl.col("p_sequential") if accumulates else NIGHTS * pl.col("p_asymptotic")
    p = pl.when((pl.col("metric") == OVERALL) & is_live).then(nightly).otherwise("p_asymptotic")
    tested = pairs.select("metric", "level", "other", p=p).filter(pl.col("level") < pl.col("other"))
    of_levels = effects.select("metric", "level", other=pl.lit(None, pl.String), p=p).drop_nulls("p")
    # With two levels, their tests against the baseline are the pair's test.
    is_pair = pl.col("metric").is_in(tested.filter(pl.len().over("metric") == 1)["metric"].implode())
    tests = pl.concat([tested.drop_nulls("p"), of_levels.filter(~is_pair)])
    adjusted = [part.with_columns(p=holm(part["p"].to_numpy())) for part in tests.partition_by("metric")]
    tests = pl.concat([of_levels.filter(is_pair), *adjusted]).select(
        "metric", "level", "other", p_adjusted=pl.col("p").clip(upper_bound=1)
    )
    of_pairs = tests.drop_nulls("other")
    of_pairs = pl.concat([of_pairs, of_pairs.with_columns(level="other", other="level")])
    of_levels = tests.filter(pl.col("other").is_null()).drop("other")
    return (
        effects.drop("p_adjusted").join(of_levels, on=["metric", "level"], how="left", maintain_order="left"),
        pairs.drop("p_adjusted").join(
            of_pairs, on=["metric", "level", "other"], how="left", maintain_order="left"
        ),
    )


def settle_claims(
    leaderboard: pl.DataFrame,
    comparisons: pl.DataFrame,
    studies: Sequence[tuple[str, str, Sequence[str]]],
    alpha: float,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Extends `p_adjusted` to the whole run, and sets `significant`, `rank_best` and `rank_worst`.

    `studies` has each one's population, component, and the scopes that share its sessions and its result.
    A row's `leader_veto` cancels its wins, and is kept only where the level would have been first.
    """
    factors = _bonferroni_factors(leaderboard, studies)
    # A permutation test cannot resolve the small p-values that a family needs, but it must agree.
    p = pl.max_horizontal(pl.col("p_adjusted") * pl.col("factor"), "p_value").clip(upper_bound=1)
    leaderboard, comparisons = (
        table.join(factors, on=_BOARD, how="left", maintain_order="left")
        .with_columns(p_adjusted=p)
        .with_columns(significant=pl.col("p_adjusted") <= alpha)
        for table in (leaderboard, comparisons)
    )
    wins = comparisons.filter("significant", pl.col("net_improvement") > 0).select(*_BOARD, "level", "other")
    is_first = (pl.col("rank_worst") == 1).fill_null(False)
    leaderboard = _with_rank_range(leaderboard, wins).with_columns(
        leader_veto=pl.when(is_first).then("leader_veto")
    )
    # A lead that is settled needs no more sessions.
    leaderboard = leaderboard.with_columns(next_step=pl.when(~is_first).then("next_step"))
    wins = wins.join(leaderboard.drop_nulls("leader_veto"), on=[*_BOARD, "level"], how="anti")
    return _with_rank_range(leaderboard, wins), comparisons


def _bonferroni_factors(
    leaderboard: pl.DataFrame, studies: Sequence[tuple[str, str, Sequence[str]]]
) -> pl.DataFrame:
    """One over the share of alpha that each board's metric gets."""
    schema = dict.fromkeys(_BOARD[:3], pl.String()) | {"study": pl.Int64(), "is_whole": pl.Boolean()}
    rows = [
        (population, component, scope, number, ALL.name in scopes)
        for number, (population, component, scopes) in enumerate(studies)
        for scope in scopes
    ]
    tested = leaderboard.drop_nulls("p_adjusted").select(_BOARD).unique()
    tested = tested.join(pl.DataFrame(rows, schema, orient="row"), on=_BOARD[:3])
    is_headline = pl.col("is_whole") & (pl.col("metric") == OVERALL)
    count = pl.struct("study", "metric").n_unique().over(is_headline)
    share = pl.when(is_headline).then(_HEADLINE_SHARE).otherwise(1 - _HEADLINE_SHARE)
    return tested.select(*_BOARD, factor=count / share)


def _with_rank_range(leaderboard: pl.DataFrame, wins: pl.DataFrame) -> pl.DataFrame:
    counted = leaderboard
    for name, side in (("beats", "level"), ("beaten_by", "other")):
        counts = wins.group_by(*_BOARD, level=side).len(name)
        counted = counted.join(counts, on=[*_BOARD, "level"], how="left", maintain_order="left")
    ranked = pl.col("rank").is_not_null()
    return counted.with_columns(
        rank_best=pl.when(ranked).then(1 + pl.col("beaten_by").fill_null(0)),
        rank_worst=pl.when(ranked).then(pl.col("rank").count().over(_BOARD) - pl.col("beats").fill_null(0)),
    ).drop("beats", "beaten_by")

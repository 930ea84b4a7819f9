"""Running the permutation test, and the frames that it fills."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from netlift.inference.arrays import Singles
from netlift.inference.contrasts import Effects
from netlift.inference.permutation.distributions import BIN_EDGES, Tally, tally
from netlift.inference.permutation.plan import NullPlan, plan_flips, plan_shuffles
from netlift.inference.question import Question
from netlift.inference.sample import Sample


def permute(
    sample: Sample,
    question: Question,
    table: pl.DataFrame,
    metrics: Mapping[str, Effects],
    parts: Sequence[Singles],
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`table` with the test's p-values, and the null histograms. With `parts` it flips, and else shuffles."""
    effects, names = list(metrics.values()), tuple(metrics)
    if parts:
        plan = plan_flips(sample, effects, parts, question.alpha)
    else:
        plan = plan_shuffles(sample, effects, question.alpha)
    counts = tally(plan.null, plan.observed, question.seed, range(question.permutations))
    table = _add_p_values(table, sample.levels, names, plan, counts)
    return table, _null_histograms(table, sample.levels, names, plan, counts)


def _add_p_values(
    table: pl.DataFrame, levels: Sequence[str], metrics: Sequence[str], plan: NullPlan, counts: Tally
) -> pl.DataFrame:
    """Replaces the p-values with the permutation test's. Where that is not exact, the t test's limit them."""
    tests = np.count_nonzero(plan.least_p, axis=0)
    sidak = 1 - (1 - plan.least_p) ** np.where(tests > 2, tests, 1)
    tested = _grid(levels, metrics).with_columns(
        p_value=np.maximum(counts.p_value, plan.least_p).ravel(),
        p_adjusted=np.maximum(counts.p_adjusted, np.maximum(sidak, plan.least_p)).ravel(),
    )
    return table.update(_only_tested(tested, table), on=["level", "metric"])


def _null_histograms(
    table: pl.DataFrame, levels: Sequence[str], metrics: Sequence[str], plan: NullPlan, counts: Tally
) -> pl.DataFrame:
    """The bins that hold a draw."""
    row, slot = np.nonzero(counts.histogram.reshape(plan.observed.size, -1))
    bins = _grid(levels, metrics)[row].with_columns(
        bin_low=BIN_EDGES[slot],
        bin_high=BIN_EDGES[slot + 1],
        draws=counts.histogram[counts.histogram > 0],
        observed=plan.observed.ravel()[row],
    )
    return _only_tested(bins, table)


def _grid(levels: Sequence[str], metrics: Sequence[str]) -> pl.DataFrame:
    pairs = [(level, metric) for level in levels for metric in metrics]
    return pl.DataFrame(pairs, schema=["level", "metric"], orient="row")


def _only_tested(rows: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    return rows.join(table.drop_nulls("se"), on=["level", "metric"], how="semi", maintain_order="left")

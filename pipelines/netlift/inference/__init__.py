"""Estimates, intervals and tests. Frames in, frames out; docs/method.md has the formulas.

The estimand is each level's mean outcome had it served every row, minus the baseline's. `comparison` runs an
estimator from `estimators`, gives it intervals from `variance`, and tests it with `permutation`.
"""

from collections.abc import Iterable, Sequence

import polars as pl

from netlift.inference.columns import as_text
from netlift.inference.comparison import Comparison, compare
from netlift.inference.question import OVERALL, Question

__all__ = ["OVERALL", "Comparison", "Question", "compare", "estimate"]

_FEW_CLUSTERS = "Rows count as independent, because there are few clusters. The result holds for these only."


def estimate(
    frame: pl.DataFrame,
    *,
    outcomes: Sequence[str],
    treatment: str = "model",
    strata: Sequence[str] = (),
    cluster: str | None = None,
    propensity: str | None = None,
    unit: str | None = None,
    weight: str | None = None,
    covariates: Sequence[str] = (),
    method: str | None = None,
    baseline: str | Sequence[str] = "uniform",
    permutations: int = 10_000,
    alpha: float = 0.05,
    seed: int = 0,
    min_units: int = 10,
) -> pl.DataFrame:
    """Each level's mean outcome had it served every row, minus the baseline's: one row per level and metric.

    Assumes no confounding: given the strata, covariates and propensities, a row's level is independent of
    its potential outcomes. Where `status` is not `ok`, it says why the estimate is NULL.

    Args:
        frame: One row per session. Rows without a level are left out.
        outcomes: Numeric or boolean columns. A NULL is left out of that outcome only.
        treatment: The column whose levels are compared.
        strata: Columns fixed before the level acted. Levels are compared inside their combinations.
        cluster: What is independent, such as the user. A row with NULL stands alone.
        propensity: The probability that the row had of getting the level that it got.
        unit: What was assigned. By default `cluster` if no cluster mixes levels, else the row.
        weight: How much each row counts. Nothing is capped or trimmed here.
        covariates: Further columns fixed before the level acted: numbers, times or labels, NULLs included.
        method: The estimator: a key of `netlift.inference.estimators.ESTIMATORS`. With covariates, the
            default is `dml`, which learns their effect and checks overlap. `stratified` takes the effect
            to be linear. Without covariates all agree.
        baseline: `uniform`, `traffic`, `others`, a level's name, or a list of names.
        permutations: 0 skips the permutation test, and p-values then come from the t distribution.
        alpha: One minus the coverage of the intervals.
        seed: Fixes the permutations and the folds.
        min_units: A level with fewer assigned units is not compared.
    """
    question = Question(
        outcomes=_names(outcomes),
        treatment=treatment,
        strata=_names(strata),
        cluster=cluster,
        propensity=propensity,
        unit=unit,
        weight=weight,
        covariates=_names(covariates),
        method=("dml" if _names(covariates) else "stratified") if method is None else method,
        baseline=baseline if isinstance(baseline, str) else _levels(baseline),
        permutations=permutations,
        alpha=alpha,
        seed=seed,
        min_units=min_units,
    )
    comparison = compare(frame, question)
    note = " ".join([*comparison.notes, *([_FEW_CLUSTERS] if comparison.clusters_dropped else [])]) or None
    return comparison.effects.with_columns(note=pl.lit(note, pl.String))


def _names(columns: Sequence[str] | None) -> tuple[str, ...]:
    if columns is None:
        return ()
    return (columns,) if isinstance(columns, str) else tuple(columns)


def _levels(baseline: object) -> tuple[str, ...]:
    """Levels as the table spells them, so that 0 and False name a level too."""
    values = baseline if isinstance(baseline, Iterable) else [baseline]
    return tuple(str(as_text(pl.Series([value])).item()) for value in values)

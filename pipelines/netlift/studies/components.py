"""Adjusting for other components, such as the harness, and noting those confounded with the level."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from netlift.inference.question import MIN_UNITS
from netlift.warehouse.analysis import COMPONENT

MODEL = "model"
# A component with more values than this is an identifier, not a choice.
MOST_LEVELS = 100


@dataclass(frozen=True)
class ComponentAdjustment:
    """How one other component enters: as strata, as covariates inside groups of levels, or not at all."""

    stratify: bool = False
    covariates: tuple[pl.Series, ...] = ()
    note: str | None = None


def column_of(component: str) -> str:
    return MODEL if component == MODEL else COMPONENT + component


def component_names(sessions: pl.DataFrame, chosen: Sequence[str] | None) -> list[str]:
    """The model, then the components that the sessions name."""
    logged = [name.removeprefix(COMPONENT) for name in sessions.columns if name.startswith(COMPONENT)]
    return [MODEL, *(name for name in logged if chosen is None or name in chosen)]


def adjust_for_component(
    frame: pl.DataFrame, values: pl.Series, component: str, other: str
) -> ComponentAdjustment:
    """`frame` has `level` and `source_format`, and `values` is the other component in each of its rows."""
    rows = frame.select("level", "source_format", value=values)
    large = rows.filter(pl.len().over("level") >= MIN_UNITS)
    if large["level"].n_unique() < 2 or large["value"].n_unique() < 2:
        return ComponentAdjustment()
    if values.n_unique() > MOST_LEVELS:
        return ComponentAdjustment(note=f"{other} has too many values to be held equal.")
    large = large.join(_groups(large), on="level")
    groups = large["group"].n_unique()
    if groups == 1:
        return ComponentAdjustment(stratify=True)

    confounded = f"{component} cannot be separated from {other} between these groups: {_listed(large)}."
    alone = groups == large["level"].n_unique()
    is_nested = alone and other != MODEL and large["value"].n_unique() > groups
    unrecorded = large.group_by("group").agg(pl.col("value").is_null().all())["value"].any()
    # Products that write their own logs ship a model and its harness as one, and nobody can mix them.
    products = large.n_unique(["group", "source_format"]) == large["source_format"].n_unique()
    if is_nested or unrecorded or (products and component == MODEL):
        note = f"{confounded} A gap between groups includes the effect of {other}."
        return ComponentAdjustment(covariates=_inside_groups(rows, large, other), note=note)
    return ComponentAdjustment(
        stratify=True, note=f"{confounded} Levels of different groups are not compared."
    )


def _groups(rows: pl.DataFrame) -> pl.DataFrame:
    """Levels that share a value, if only through other levels, form a group."""
    seen = rows.select("level", "value").unique().sort("level", "value")
    level, value = (seen[name].rank("dense").fill_null(0).to_numpy() for name in seen.columns)
    table = sparse.csr_array((np.ones(len(seen)), (level - 1, value)))
    group = connected_components(table @ table.T, directed=False)[1]
    return pl.DataFrame({"level": seen["level"].unique().sort(), "group": group})


def _listed(rows: pl.DataFrame) -> str:
    def some(names: list[str]) -> str:
        return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")

    names = pl.col("level", "value").fill_null("none recorded").unique().sort()
    groups = rows.group_by("group").agg(names).sort("group").rows()
    shown = [f"{some(levels)} (with {some(values)})" for _, levels, values in groups[:4]]
    return "; ".join(shown + ([f"{len(groups) - 4} more"] if len(groups) > 4 else []))


def _inside_groups(rows: pl.DataFrame, large: pl.DataFrame, other: str) -> tuple[pl.Series, ...]:
    """Indicators centred in their group: they adjust comparisons inside a group, and none between groups."""
    mixed = large.filter(
        pl.col("level").n_unique().over("group") > 1, pl.col("value").n_unique().over("group") > 1
    )
    rows = rows.join(mixed.select("level", "group").unique(), on="level", how="left", maintain_order="left")
    indicators = []
    for group, value in mixed.select("group", "value").unique().sort("group", "value").rows():
        member = rows["group"].eq_missing(group)
        has = member & rows["value"].eq_missing(value)
        indicators.append(
            (has.cast(pl.Float64) - member * (has.sum() / member.sum())).alias(f"mix:{other}={value}")
        )
    return tuple(indicators)

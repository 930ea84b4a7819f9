"""Experiments that share arms: a rerun replaces the experiment before it, and the rest are pooled."""

from collections.abc import Collection
from itertools import combinations

import polars as pl
from scipy.cluster.hierarchy import DisjointSet

from netlift.inference.question import MIN_UNITS

# An experiment was over when another began if this share of its units had entered.
_OVER = 0.9


def drop_replaced(frame: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Leaves out the arms that a later experiment compared again. `frame` has the columns of `enrol`.

    One of them stays if it links a further arm.
    """
    assigned = frame.filter("is_assigned", "is_followed").select(
        "experiment", "level", "unit_id", "started_at"
    )
    if assigned["experiment"].n_unique() < 2:
        return frame, []
    units = assigned.group_by("experiment", "level", "unit_id").agg(pl.min("started_at"))
    start = pl.col("started_at").dt.epoch("s")
    spans = (
        units.group_by("experiment").agg(began=start.min(), over=start.quantile(_OVER)).drop_nulls("began")
    )
    arms = units.group_by("experiment", "level").len().sort("len", "level", descending=[True, False])
    tried = arms.partition_by("experiment", as_dict=True, include_key=False)
    # For each pair of levels, when the newest experiment with enough of both began.
    compared: dict[frozenset[str], float] = {}
    replaced = []
    for name, began, over in spans.sort("began", "experiment", descending=True).rows():
        sizes: dict[str, int] = dict(tried[name,].rows())
        kept: list[str] = []
        for level in sizes:
            if all(compared.get(frozenset((level, other)), over) <= over for other in kept):
                kept.append(level)
        replaced += [(name, level) for level in sizes if level not in kept or len(kept) == 1 < len(sizes)]
        for pair in combinations((level for level in kept if sizes[level] >= MIN_UNITS), 2):
            compared.setdefault(frozenset(pair), began)
    if not replaced:
        return frame, []
    gone = pl.DataFrame(replaced, {"experiment": pl.String, "level": pl.String}, orient="row")
    gone = gone.with_columns(is_assigned=True)
    rest = frame.join(gone, on=gone.columns, how="anti", nulls_equal=True, maintain_order="left")
    note = f"Sessions whose arms a later experiment compared again are left out: {len(frame) - len(rest):,}."
    return rest, [note]


def compares_alone(assigned: pl.DataFrame, experiment: str | None, levels: Collection[str]) -> bool:
    """Whether the experiment holds both levels, and no other experiment, or chain of them, links the two."""
    tried = dict(assigned.group_by("experiment").agg(pl.col("level").unique()).rows())
    if not set(levels) <= set(tried.pop(experiment, ())):
        return False
    linked = DisjointSet(assigned["level"].unique())
    for first, *others in tried.values():
        for other in others:
            linked.merge(first, other)
    return not linked.connected(*levels)

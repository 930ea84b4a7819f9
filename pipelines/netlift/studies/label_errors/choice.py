"""Which allowance a study gets."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from netlift.studies.label_errors.correction import Correction
from netlift.studies.label_errors.lengths import correct_for_length
from netlift.studies.label_errors.reviewed import correct_by_reviews
from netlift.studies.metric_weights import NET_EFFECT
from netlift.warehouse.analysis import Window


def correct_labels(
    frame: pl.DataFrame,
    window: Window,
    signal_weights: pl.DataFrame,
    levels: Collection[str],
    *,
    side_by_side: bool,
) -> Correction:
    """`frame` is a study's. Any `levels` are the only ones that will be compared."""
    if window.follow_ups.is_empty() or frame.is_empty():
        return Correction()
    counts = window.follow_ups.group_by("position").agg(follow_ups=pl.len())
    counts = frame.select("position").join(counts, on="position", how="left", maintain_order="left")
    frame = frame.with_columns(counts["follow_ups"])
    if not frame["follow_ups"].count():
        return Correction()
    # Reviews from the weeks that a level had to itself say little about a comparison side by side.
    is_shared = pl.col("level").n_unique().over("week") > 1
    frame = frame.with_columns(
        pl.col("follow_ups").fill_null(0), is_compared=is_shared | ~is_shared.any() | (not side_by_side)
    )
    # A reviewed session's net_effect has the seed's weights, and cannot correct a sum with others.
    seeded = {kind.name: kind.weight for kind in window.signal_types if kind.origin == "feedback"}
    is_reweighed = any(
        abs(seeded.get(name, used) - used) > 1e-12 for _, name, used, _ in signal_weights.rows()
    )
    metrics = [metric for metric in window.metrics if not (is_reweighed and metric.name == NET_EFFECT)]
    reviewed = correct_by_reviews(frame, window, metrics, levels)
    if reviewed.source:
        return reviewed
    evened = correct_for_length(frame, window)
    return replace(evened, notes=(*evened.notes, *reviewed.notes))

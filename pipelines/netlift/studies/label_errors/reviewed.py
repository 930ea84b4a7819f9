"""Correcting a study's feedback metrics by its reviewed sessions."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from netlift.inference.prediction_powered import expansion_weights, pseudo_outcomes, unseen_variance
from netlift.inference.question import MIN_UNITS
from netlift.studies.label_errors.correction import Correction
from netlift.warehouse.analysis import Metric, Window

# A comparison needs so many reviewed sessions, in all and of each level, or else half of those there are.
LEAST_REVIEWS, LEAST_OF_A_LEVEL = 100, 20
# Any wrong label changes these.
_DIRECT = frozenset((
    "correction", "complaint", "confirmation", "praise", "correction_credit", "complaint_credit",
    "confirmation_credit", "praise_credit", "correction_count", "correction_severity", "praise_vs_complaint",
))  # fmt: skip
# Labels bear on these in some logs. Metrics that exist only where a label does are left as they are.
_INDIRECT = frozenset((
    "result_credit", "shell_credit", "evidence", "task_completeness", "abandonment", "unsettled_correction",
    "interruption", "long_session_stability", "net_effect",
))  # fmt: skip


def correct_by_reviews(
    frame: pl.DataFrame, window: Window, metrics: Sequence[Metric], levels: Collection[str]
) -> Correction:
    """`frame` is a study's, with `follow_ups` and `is_compared`. Any `levels` alone need reviews."""
    if window.reviews.is_empty():
        return Correction()
    rows = frame.select(
        "position",
        "level",
        "follow_ups",
        code=pl.col("level").rank("dense").cast(pl.Int64) - 1,
        is_compared="is_compared",
        mass=pl.col("weight") / pl.col("propensity"),
    )
    chances = window.reviews.select("position", "probability").unique("position")
    rows = rows.join(chances, on="position", how="left", maintain_order="left")
    reviewed = rows["probability"].count()
    if not _are_enough(rows, levels):
        note = (
            f"Too few of these sessions are reviewed to correct the classifier's errors. It takes "
            f"{LEAST_REVIEWS}, with {LEAST_OF_A_LEVEL} on each side: run `netlift review`."
        )
        return Correction(notes=(note,) * (rows["level"].n_unique() > 1))
    names = rows["level"].unique().sort().to_list()
    columns, variance = [], {}
    for metric in metrics:
        errors = window.reviews.filter(metric=metric.name).select("position", "error")
        own = rows.join(errors, on="position", how="left", maintain_order="left")
        if metric.name in _DIRECT or (metric.name in _INDIRECT and own["error"].ne(0).any()):
            found = _correct(own, frame[metric.column], len(names))
            if found:
                columns.append(found[0])
                variance[metric.column] = dict(zip(names, found[1], strict=True))
    note = f"Feedback metrics are corrected for the classifier's errors by {reviewed:,} reviewed sessions."
    return Correction("reviews", tuple(columns), variance, (note,)) if columns else Correction()


def _are_enough(rows: pl.DataFrame, levels: Collection[str]) -> bool:
    rows = rows.filter(pl.len().over("level") >= MIN_UNITS, pl.col("follow_ups") > 0, "is_compared")
    # Kish's effective size: unequal weights tell less than their number.
    weight = 1 / pl.col("probability")
    effective = (weight.sum() ** 2 / (weight**2).sum()).fill_nan(0).round()
    counts = rows.group_by("level").agg(sessions=pl.len(), reviewed=weight.count(), effective=effective)
    counts = counts.filter(pl.col("level").is_in(list(levels))) if levels else counts
    sessions, reviewed = counts["sessions"].to_numpy(), counts["reviewed"].to_numpy()
    return bool(
        reviewed.sum() >= max(1, min(LEAST_REVIEWS, sessions.sum() / 2))
        and (counts["effective"].to_numpy() >= np.minimum(LEAST_OF_A_LEVEL, sessions // 2)).all()
    )


def _correct(rows: pl.DataFrame, values: pl.Series, levels: int) -> tuple[pl.Series, list[float]] | None:
    """A session with no follow-up message has no label to be wrong, and keeps its value."""
    outcome = values.cast(pl.Float64).to_numpy().copy()
    measured = np.bincount(rows["code"].to_numpy()[~np.isnan(outcome)], minlength=levels)
    is_open = ~np.isnan(outcome) & (rows["follow_ups"].to_numpy() > 0)
    rows = rows.filter(is_open)
    if not rows["probability"].count():
        return None
    code = rows["code"].to_numpy()
    group = 2 * code + rows["is_compared"].to_numpy()
    expansion = expansion_weights(rows["probability"].to_numpy(), rows["mass"].to_numpy(), group)
    if not expansion.any():
        return None
    error, length = rows["error"].fill_null(0).to_numpy(), np.log(rows["follow_ups"].to_numpy())
    outcome[is_open], residual = pseudo_outcomes(outcome[is_open], error, expansion, length)
    open_share = np.bincount(code, minlength=levels) / np.maximum(measured, 1)
    unseen = unseen_variance(residual, expansion > 0, code, levels) * open_share**2
    return pl.Series(values.name, outcome, nan_to_null=True), unseen.tolist()

"""The lake's table `reviews`: what was drawn, what has been answered, and which sessions count."""

import hashlib
from collections.abc import Collection, Mapping
from datetime import UTC, datetime

import numpy as np
import polars as pl

from netlift.lake import Lake
from netlift.lake.tables import REVIEWS

_TABLE = "reviews"
# A draw counts as far as this share of its sessions is done. Whoever skips more may be choosing by content.
_LEAST_DONE = 0.95
# No session has more than one in this many of its stratum's weight, or the few first sessions of a new draw
# would speak for all recent traffic, with an interval that cannot show it.
_LEAST_SPREAD = 50


def read_reviews(lake: Lake) -> pl.DataFrame:
    """Each drawn message with its newest labels, in the order in which they are shown."""
    rows = lake.read(lake.parts(_TABLE), REVIEWS).sort("reviewed_at", nulls_last=False)
    return rows.unique("id", keep="last").sort("drawn_at", "place", pl.col("id").str.len_bytes(), "id")


def store_draw(lake: Lake, messages: pl.DataFrame) -> None:
    lake.commit([lake.write(_TABLE, pl.concat([REVIEWS.to_frame(), messages], how="diagonal_relaxed"))])


def store_answers(lake: Lake, answers: Mapping[str, Collection[str]], reviewer: str) -> int:
    """Returns how many of the ids are known. The others' sessions may have been erased since."""
    given = pl.DataFrame(
        {"id": list(answers), "labels": [sorted(labels) for labels in answers.values()]},
        schema={name: REVIEWS[name] for name in ("id", "labels")},
    )
    rows = read_reviews(lake).drop("labels").join(given, on="id")
    if rows.height:
        now = datetime.now(UTC).replace(tzinfo=None)
        rows = rows.with_columns(reviewer=pl.lit(reviewer), reviewed_at=now)
        lake.commit([lake.write(_TABLE, rows.select(REVIEWS.names()))])
    return rows.height


def is_done() -> pl.Expr:
    """Of a row of the reviews: whether every message of its session has labels."""
    return pl.col("labels").is_not_null().all().over("session_id")


def counted_reviews(reviews: pl.DataFrame) -> pl.DataFrame:
    """The messages of the sessions that count, with each session's `probability` over all draws.

    A draw is in random order, so those done before any stopping point are a random sample too.
    """
    done, place = pl.col("is_done"), pl.col("place")
    sessions = reviews.with_columns(is_done=is_done()).unique("session_id").sort("drawn_at", "place")
    is_kept_up = done & (done.cum_sum() >= _LEAST_DONE * place.cum_count())
    sessions = sessions.with_columns(counts=done & (place <= place.filter(is_kept_up).max()).over("drawn_at"))
    draws = sessions.group_by("drawn_at", "stratum").agg(
        pl.first("frame_start", "frame_end"),
        chance=pl.first("probability") * pl.col("counts").fill_null(False).mean(),
    )
    could_be_drawn = pl.col("started_at").is_between("frame_start", "frame_end").fill_null(True)
    chances = (
        sessions.filter("counts")
        .select("session_id", "stratum", "started_at")
        .join(draws, on="stratum")
        .filter(could_be_drawn)
        .group_by("session_id", "stratum")
        .agg(weight=1 / (1 - (1 - pl.col("chance")).product()))
    )
    weight = pl.col("weight").map_batches(_trim, pl.Float64).over("stratum")
    chances = chances.select("session_id", probability=(1 / weight).round(12))
    return reviews.drop("probability").join(chances, on="session_id", maintain_order="left")


def _trim(weights: pl.Series) -> pl.Series:
    """Caps the largest weights, and scales the others up to the same total."""
    if weights.is_empty():
        return weights
    ordered = np.sort(weights.to_numpy())[::-1]
    cap = ordered.sum() / min(len(ordered), _LEAST_SPREAD)
    # The scale that keeps the total if just the first so many are capped. The largest is the true one.
    scales = (ordered.sum() - cap * np.arange(len(ordered))) / ordered[::-1].cumsum()[::-1]
    return (weights * float(scales.max())).clip(upper_bound=cap)


def digest_reviews(counted: pl.DataFrame) -> str:
    rows = counted.select("id", "labels", "reviewer", "probability").write_ndjson()
    return hashlib.sha256(rows.encode()).hexdigest()[:16]

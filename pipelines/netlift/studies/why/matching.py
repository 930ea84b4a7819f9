"""Pairs of sessions to read side by side: one of each level, as alike as the logs allow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from netlift.studies.study import Study
from netlift.studies.why.candidates import SPLITS, Subset
from netlift.studies.why.figures import Explanation, Figure, Pair
from netlift.warehouse.failures import SessionDetails

_PAIRS, _MOST_ILLUSTRATED = 5, 3
_WORDS = {"user": "person", "project": "project", "task_kind": "kind of task", "task_category": "category"}
# The first that gives a match is used.
_LIVE_KEYS = (
    ("user", "project", "task_kind", "task_category"),
    ("project", "task_kind", "task_category"),
    ("user", "task_kind", "task_category"),
    ("task_kind", "task_category"),
)


@dataclass(frozen=True)
class Match:
    baseline: str  # session ids
    candidate: str
    alike_in: tuple[str, ...]
    # The finding that it was chosen to show. Without one, it was drawn whatever its outcome.
    cause: Figure | None


def match_sessions(study: Study, details: SessionDetails, found: Explanation) -> list[Match]:
    pair = Pair(found.baseline, found.candidate)
    # A corrected outcome is right on average, and says little about one session.
    frame = study.frame.update(study.sessions.select("position", *study.corrected_by), on="position")
    frame = frame.filter(pl.col("level").is_in(pair)).join(details.names, on="position").sort("position")
    score = pl.sum_horizontal(
        0.0, *(pl.col(c) * weight for c, weight in study.question.overall.items() if weight)
    )
    frame = frame.with_columns(
        score=score, draw=np.random.default_rng(study.question.seed).random(len(frame))
    )
    keys = (("stratum",),) if study.design == "paired" else _LIVE_KEYS
    causes = found.part("cause")[:_MOST_ILLUSTRATED]
    matches = []
    for cause in (*causes, *[None] * (_PAIRS - len(causes))):
        baseline, candidate = (frame.filter(level=level) for level in pair)
        if cause:
            baseline, candidate = _showing(cause, baseline, candidate, details)
        if match := _closest(baseline, candidate, keys, cause):
            matches.append(match)
            frame = frame.filter(~pl.col("session_id").is_in([match.baseline, match.candidate]))
    return matches


def _showing(
    cause: Figure, baseline: pl.DataFrame, candidate: pl.DataFrame, details: SessionDetails
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The sessions of the finding's work that went its way: badly for one level, and well for the other."""
    if cause.split_by in SPLITS and cause.subset:
        rows = Subset(cause.split_by, cause.subset).rows
        baseline, candidate = baseline.filter(rows), candidate.filter(rows)
    is_bad = pl.col("score") < pl.concat([baseline["score"], candidate["score"]]).mean()
    if cause.name:
        failed = details.failures.filter("failed", measure=cause.measure, name=cause.name)
        is_bad = pl.col("position").is_in(failed["position"].implode())
    if (cause.effect or 0) > 0:
        return baseline.filter(is_bad), candidate.filter(~is_bad)
    return baseline.filter(~is_bad), candidate.filter(is_bad)


def _closest(
    baseline: pl.DataFrame, candidate: pl.DataFrame, choices: Sequence[tuple[str, ...]], cause: Figure | None
) -> Match | None:
    """One of the candidate's sessions by chance, and its nearest match in complexity, then in time."""
    for keys in choices:
        matched = candidate.join(baseline, on=keys, how="semi", nulls_equal=True)
        if matched.is_empty():
            continue
        own = matched.sort("draw").head(1)
        day = pl.col("session_date")
        rivals = baseline.join(own.select(keys), on=keys, how="semi", nulls_equal=True).sort(
            pl.col("complexity").ne_missing(pl.lit(own["complexity"][0], pl.String)),
            (day - pl.lit(own["session_date"][0], pl.Date)).abs(),
            "draw",
            nulls_last=True,
        )
        alike = tuple(_WORDS.get(key, "task") for key in keys if own[key][0] is not None)
        return Match(rivals["session_id"][0], own["session_id"][0], alike, cause)
    return None

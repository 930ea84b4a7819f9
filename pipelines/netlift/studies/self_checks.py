"""Checks of an observational comparison on its own data: the table `self_checks`.

A placebo splits one level's sessions in two, by person, project or date, and compares the halves by the rules
of any comparison. It should find nothing. Leaving out a large person or project should not remove the lead.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from netlift.inference import OVERALL, compare
from netlift.inference.question import MIN_UNITS
from netlift.studies.design import Design
from netlift.studies.observational.design import observational_design
from netlift.studies.study import Study

_KEYS = {"person": "user", "project": "project"}
_MOST_PLACEBO_SESSIONS = 20_000
# Of alpha, so that three sound placebos together seldom cancel a true lead.
_PLACEBO_SHARE = 0.2
# A large person or project has this share of some level's sessions.
_LARGE, _MOST_LEFT_OUT = 0.1, 5
# One with over this share has most of them.
_MOST = 0.5
# A lead is lost if less than this share of it is left, and that could be chance.
_LEAST_LEFT = 0.5


@dataclass(frozen=True)
class Check:
    """A row of `self_checks`."""

    kind: Literal["placebo", "leave_out"]
    split_by: str
    level: str
    n: int
    status: Literal["passed", "failed", "not_tested"] = "not_tested"
    other: str | None = None
    size_rank: int | None = None
    effect: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    p_value: float | None = None
    full_effect: float | None = None


def run_self_checks(study: Study, weights: Mapping[str, float], pairs: pl.DataFrame) -> list[Check]:
    """`weights` are the signed weights of the score's columns.

    `pairs` has the `level` in the lead, and its `effect` and `ci_low` against each `other`. It may be empty.
    """
    study = _score_only(study, weights)
    checks = _placebos(study)
    return checks + _leave_outs(study, pairs) if len(pairs) else checks


def leader_veto(level: str, missed_work: Mapping[str, str], checks: list[Check]) -> str | None:
    """Why a level that is ahead may be neither named leader nor shipped."""
    if level in missed_work:
        return f"{level} is ahead on the shared work only. It has yet to be tried on: {missed_work[level]}."
    for check in checks:
        if check.status == "failed" and check.effect is None:
            return (
                f"The lead of {level} rests on one {check.split_by}, or on sessions that name none: "
                "without them too little is left to compare."
            )
        if check.status == "failed" and check.kind == "leave_out":
            return f"The lead of {level} rests on one {check.split_by}: without that one it is gone."
        if check.status == "failed":
            return (
                f"{level} is ahead, but a self-check failed: split by {check.split_by}, {check.level} "
                "differs from itself."
            )
    return None


def as_table(checks: list[Check]) -> pl.DataFrame | None:
    return pl.DataFrame([asdict(check) for check in checks], infer_schema_length=None) if checks else None


def _score_only(study: Study, weights: Mapping[str, float]) -> Study:
    """Estimates are linear, so metrics that are measured in the same sessions can be added up first."""
    alike: dict[bytes, list[str]] = {}
    for column in weights:
        alike.setdefault(study.frame[column].is_null().to_numpy().tobytes(), []).append(column)
    sizes = {f"score:{i}": sum(abs(weights[c]) for c in columns) for i, columns in enumerate(alike.values())}
    per_unit = {column: weight / study.question.spans.get(column, 1) for column, weight in weights.items()}
    frame = study.frame.with_columns(
        (pl.sum_horizontal((pl.col(c) * per_unit[c] for c in columns), ignore_nulls=False) / size).alias(name)
        for (name, size), columns in zip(sizes.items(), alike.values(), strict=True)
    )
    question = replace(
        study.question,
        outcomes=tuple(sizes),
        overall=sizes,
        permutations=0,
        baseline="uniform",
        method="stratified",
    )
    return replace(study, frame=frame, question=question)


def _placebos(study: Study) -> list[Check]:
    frame = study.frame.filter(~pl.col("is_assigned"))
    if frame.is_empty():
        return []
    level = frame.group_by("level").len().sort("len", "level", descending=[True, False])["level"][0]
    frame = frame.filter(level=level)
    if len(frame) > _MOST_PLACEBO_SESSIONS:
        rng = np.random.default_rng(study.question.seed)
        frame = frame[np.sort(rng.choice(len(frame), _MOST_PLACEBO_SESSIONS, replace=False))]
    checks = []
    for name, column in (_KEYS | {"date": "session_date"}).items():
        own = frame.drop_nulls(column)
        if own[column].n_unique() < 2:
            continue
        check = _placebo(study, own, column, Check("placebo", name, level, len(own)))
        size = pl.len().over(*_KEYS.values())
        if name == "date" and check.effect is None and len(part := own.filter(size == size.max())) < len(own):
            # The middle date can fall between two projects. The busiest person's project spans its own.
            check = _placebo(study, part, column, replace(check, n=len(part)))
        checks.append(check)
    return checks


def _halves(key: pl.Series) -> pl.Series:
    """Dates are cut where the sessions balance. Other keys go, largest first, to the smaller half."""
    counts = key.rename("key").value_counts().sort("key")
    if key.dtype == pl.Date:
        before = counts["count"].cum_sum()[:-1].to_numpy().astype(np.int64)
        return key.is_in(counts["key"][int(np.argmin(np.abs(2 * before - len(key)))) + 1 :].implode())
    lead, second = 0, []
    for value, count in counts.sort("count", descending=True, maintain_order=True).rows():
        second += [value] * (lead > 0)
        lead += -count if lead > 0 else count
    return key.is_in(second)


def _placebo(study: Study, sessions: pl.DataFrame, column: str, check: Check) -> Check:
    if sessions[column].n_unique() < 2:
        return check
    halves = sessions.with_columns(level=_halves(sessions[column]).cast(pl.String))
    if halves["level"].unique_counts().sort()[0] < MIN_UNITS:
        return check
    others = [name for name in halves.columns if name.startswith("fixed:")]
    frame = halves.with_columns(block=pl.col("position").min().over("stratum", *others), cluster="user")
    design = observational_design(Design(frame, "observational", "user", (), (), ()))
    question = replace(
        study.question, strata=design.strata, fixed_effects=design.fixed_effects, timeline=design.timeline
    )
    pairs = compare(design.frame, question).pairs.filter(metric=OVERALL, level="true", status="ok")
    if pairs.is_empty():
        return check
    found = pairs.select("effect", "ci_low", "ci_high", "p_value").row(0, named=True)
    failed = found["p_value"] < _PLACEBO_SHARE * question.alpha
    return replace(check, status="failed" if failed else "passed", **found)


def _leave_outs(study: Study, pairs: pl.DataFrame) -> list[Check]:
    """The design stays as it is. Each row is against a rival for which it fails, or else the closest.

    Sessions that name no person, or no project, are left out as if they were one's.
    """
    level, checks = pairs["level"][0], []
    full = pairs.select("other", full_effect="effect", is_clear=pl.col("ci_low") > 0)
    compared = study.frame.filter(pl.col("level").is_in([level, *full["other"]]))
    for name, column in _KEYS.items():
        if compared[column].n_unique() < 2:
            continue
        shares = (
            compared.group_by("level", column)
            .len()
            .with_columns(share=pl.col("len") / pl.sum("len").over("level"))
        )
        large = (
            shares.group_by(column)
            .agg(pl.sum("len"), pl.max("share"))
            .filter(pl.col("share") >= _LARGE)
            .sort("len", column, descending=[True, False])
        )
        for place, (value, share) in enumerate(large.select(column, "share").head(_MOST_LEFT_OUT).rows(), 1):
            rest = study.frame.filter(pl.col(column).ne_missing(value))
            check = Check("leave_out", name, level, len(rest), size_rank=place)
            if share > _MOST and len(rest) >= 2 * MIN_UNITS and full["is_clear"].any():
                # Unless the rest can be compared, one source's lead would pass for the whole team's.
                check = replace(check, status="failed")
            found = compare(rest, study.question).pairs.filter(metric=OVERALL, level=level, status="ok")
            effect, whole = pl.col("effect"), pl.col("full_effect")
            failed = pl.col("is_clear") & (effect < _LEAST_LEFT * whole) & (pl.col("ci_low") <= 0)
            found = found.join(full, on="other").with_columns(failed=failed)
            for row in found.sort(~pl.col("failed"), whole, "other").head(1).to_dicts():
                figures = {
                    key: row[key]
                    for key in ("other", "effect", "ci_low", "ci_high", "p_value", "full_effect")
                }
                check = replace(check, status="failed" if row["failed"] else "passed", **figures)
            checks.append(check)
    return checks

"""The design (randomized, observational or paired) that leaderboards and verdicts share, and its strata."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from netlift.inference.drift import Timeline
from netlift.inference.question import MIN_UNITS
from netlift.studies.components import adjust_for_component, column_of
from netlift.studies.randomized import keep_followed, prefer_assigned, untried_work
from netlift.studies.reruns import drop_replaced


@dataclass(frozen=True)
class Design:
    """The sessions that enter, with `block` (the final stratum), `cluster`, `assignee` and `propensity`."""

    frame: pl.DataFrame
    name: str
    clustered_by: str
    held_equal: tuple[str, ...]
    covariates: tuple[str, ...]
    notes: tuple[str, ...]
    # The rest is set by `observational.design`. The first three are as in `Question`.
    strata: tuple[str, ...] = ("block",)
    fixed_effects: tuple[str, ...] = ()
    timeline: Timeline | None = None
    comparison: str | None = None  # who is compared with whom, as the words after "compared"
    missed_work: Mapping[str, str] = field(default_factory=dict)  # per level, the kinds that it never did
    eras: Mapping[str, int] = field(default_factory=dict)  # levels that ran side by side share a number


def paired_design(sessions: pl.DataFrame, component: str, others: Sequence[str]) -> Design:
    frame = sessions.with_columns(
        cluster=_number("stratum"),
        assignee=pl.lit(None, pl.UInt32),
        propensity=1.0,
        logged_propensity=pl.lit(None, pl.Float64),
        is_assigned=False,
        by_user=False,
    )
    return _blocked(Design(frame, "paired", "task", ("task",), (), ()), ["stratum"], component, others)


def live_design(
    sessions: pl.DataFrame, enrolment: pl.DataFrame, component: str, others: Sequence[str]
) -> Design:
    """`enrolment` comes from `randomized.enrol`."""
    own = sessions.select("position", pl.exclude(enrolment.columns))
    # Joining the positions alone spares a copy of every metric.
    entries = own.select("position").join(enrolment, on="position", maintain_order="left")
    enrolled, replaced = drop_replaced(own.hstack(entries.drop("position")))
    frame, followed = keep_followed(enrolled)
    frame, preferred = prefer_assigned(frame)
    by_user, logged = pl.col("by_user"), pl.col("logged_propensity")
    frame = frame.with_columns(
        cluster="user",
        assignee=pl.when(by_user).then("user"),
        propensity=logged.fill_null(1.0),
        is_logged=logged.is_not_null(),
        # What an assigned user asks for later, and when, is post-treatment, so it must not be adjusted for.
        comparable=pl.when(by_user)
        .then(pl.when(pl.col("split").is_null()).then(pl.col("week").cast(pl.String)))
        .otherwise("stratum"),
        split_phase=pl.when(~by_user).then("split_phase"),
    )
    held: tuple[str, ...] = () if frame["by_user"].all() else ("task category", "complexity", "week")
    held += ("traffic split",) if frame["is_assigned"].any() else ()
    clustered_by = "session" if frame["user"].is_null().all() else "user"
    keys = ["comparable", "split", "split_phase", "is_assigned", "by_user", "is_logged", "experiment"]
    design = Design(frame, "randomized", clustered_by, held, (), (*replaced, *preferred, *followed))
    design = _blocked(design, keys, component, others)

    # Sessions that are compared with nothing do not matter, whether or not they were randomized.
    large = design.frame.filter(pl.len().over("level") >= MIN_UNITS)
    compared = large.filter(pl.col("level").n_unique().over("block") > 1)
    assigned = (design.frame if compared.is_empty() else compared)["is_assigned"]
    if assigned.all():
        return replace(design, missed_work=untried_work(enrolled))
    notes = design.notes
    if assigned.any():
        notes += (
            f"{(~assigned).sum():,} of the {len(assigned):,} sessions compared have no logged random "
            "assignment, so the result is observational.",
        )
    return replace(design, name="observational", notes=notes)


def _blocked(design: Design, keys: Sequence[str], component: str, others: Sequence[str]) -> Design:
    """Splits the strata by the other components, where that can be done."""
    frame, held, covariates, notes = design.frame, design.held_equal, design.covariates, design.notes
    for other in others:
        values = pl.col(column_of(other))
        if frame["assignee"].is_not_null().any():
            # A user's later choice of another component may follow from their level.
            first = values.sort_by("started_at", "position").first().over("unit_id")
            values = pl.when(pl.col("assignee").is_not_null()).then(first).otherwise(values)
        fixed = frame.select(values.alias(f"fixed:{other}")).to_series()
        found = adjust_for_component(frame, fixed, component, other)
        if found.stratify:
            frame, keys, held = frame.with_columns(fixed), [*keys, fixed.name], (*held, other)
        frame = frame.with_columns(found.covariates)
        covariates += tuple(column.name for column in found.covariates)
        notes += (found.note,) if found.note else ()
    frame = frame.with_columns(block=_number(*keys))
    return Design(frame, design.name, design.clustered_by, held, covariates, notes)


def _number(*keys: str) -> pl.Expr:
    return pl.col("position").min().over(keys)

"""A leaderboard's design (randomized, observational or paired), and the strata that it compares within."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from netlift.studies.assignment import mark_randomized, mark_unit
from netlift.studies.components import adjust_for_component, column_of


@dataclass(frozen=True)
class Design:
    """Sessions with `block` (the final stratum), `cluster`, `assignee` (if a user) and `propensity`."""

    frame: pl.DataFrame
    name: str
    clustered_by: str
    held_equal: tuple[str, ...]
    covariates: tuple[str, ...]
    notes: tuple[str, ...]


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
    sessions: pl.DataFrame, assignments: pl.DataFrame, component: str, others: Sequence[str]
) -> Design:
    by_user, logged = pl.col("by_user"), pl.col("logged_propensity")
    frame = with_assignments(sessions, assignments, component).with_columns(
        cluster="user",
        assignee=pl.when(by_user).then("user"),
        propensity=logged.fill_null(1.0),
        is_logged=logged.is_not_null(),
        # What an assigned user asks for later, and when, is post-treatment, so it must not be adjusted for.
        comparable=pl.when(by_user).then("entry").otherwise("stratum"),
    )
    held: tuple[str, ...] = () if frame["by_user"].all() else ("task category", "complexity", "week")
    held += ("traffic split",) if frame["is_assigned"].any() else ()
    clustered_by = "session" if frame["user"].is_null().all() else "user"
    keys = ["comparable", "split_phase", "is_assigned", "by_user", "is_logged", "experiment"]
    design = _blocked(Design(frame, "randomized", clustered_by, held, (), ()), keys, component, others)

    # A stratum with a single level compares nothing, so it does not matter whether it was randomized.
    compared = design.frame.filter(pl.col("level").n_unique().over("block") > 1)
    assigned = (design.frame if compared.is_empty() else compared)["is_assigned"]
    if assigned.all():
        return design
    notes = design.notes
    if assigned.any():
        notes += (
            f"{(~assigned).sum():,} of the {len(assigned):,} sessions compared have no logged random "
            "assignment, so the result is observational.",
        )
    return Design(design.frame, "observational", clustered_by, design.held_equal, design.covariates, notes)


def with_assignments(sessions: pl.DataFrame, assignments: pl.DataFrame, component: str) -> pl.DataFrame:
    """Adds the component's assignment, `is_assigned`, `by_user` and `logged_propensity`."""
    own = assignments.filter(component=component).drop("component")
    frame = mark_unit(mark_randomized(sessions.join(own, on="position", how="left", maintain_order="left")))
    propensity = pl.col("propensity")
    return frame.with_columns(
        logged_propensity=pl.when(propensity.is_between(0, 1, "right")).then(propensity)
    )


def _blocked(design: Design, keys: Sequence[str], component: str, others: Sequence[str]) -> Design:
    """Splits the strata by the other components, where that can be done."""
    frame, held, covariates, notes = design.frame, design.held_equal, design.covariates, design.notes
    for other in others:
        values = pl.col(column_of(other))
        if frame["assignee"].is_not_null().any():
            # A user's later choice of another component may follow from their level.
            first = (
                values.sort_by("session_date", "position")
                .first()
                .over("assignee", "experiment", "split_phase")
            )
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

"""The analysis population of experiments: who entered when, which sessions count, and their weights."""

import json
from collections.abc import Mapping, Sequence
from datetime import timedelta

import numpy as np
import polars as pl

from netlift.config.monitoring import Experiment
from netlift.inference.least_squares import equal_means_p
from netlift.inference.question import MIN_UNITS
from netlift.studies.assignment import mark_randomized, mark_unit
from netlift.studies.components import column_of
from netlift.studies.shared_work import find_shared_work
from netlift.warehouse.analysis import Window

_USER_HOURS, _SESSION_HOURS = 72.0, 1.0
# The level of the test that the arms keep their users equally.
_RETENTION_ALPHA = 0.01
_EXPERIMENT = "experiment"
_UNIT = "unit_id"


def with_assignments(sessions: pl.DataFrame, assignments: pl.DataFrame, component: str) -> pl.DataFrame:
    """Adds the component's assignment, `is_assigned`, `is_forced`, `by_user` and `logged_propensity`."""
    own = assignments.filter(component=component).drop("component")
    frame = mark_unit(mark_randomized(sessions.join(own, on="position", how="left", maintain_order="left")))
    propensity = pl.col("propensity")
    return frame.with_columns(
        logged_propensity=pl.when(propensity.is_between(0, 1, "right")).then(propensity)
    )


def enrol(window: Window, component: str) -> pl.DataFrame:
    """A row for each live session with a level, oldest first, that says how it was assigned.

    A unit is an assigned user, or else a session. It has one `unit_id`, and the level, split and propensity
    of its first session (`is_entry`). `is_followed` marks its sessions up to `followed_until`.
    """
    columns = "position", "user", "started_at", "week", pl.col(column_of(component)).alias("level")
    live = pl.concat([window.sessions, window.earlier]).filter(population="live").select(columns)
    frame = with_assignments(live.drop_nulls("level"), window.assignments, component)
    frame = _with_declared_rules(frame, window.experiments, component).sort("started_at", "position")
    is_user = pl.col("by_user") & pl.col("user").is_not_null() & pl.col("has_started")
    frame = frame.with_columns(
        pl.when(is_user)
        .then(pl.col("position").first().over("user", _EXPERIMENT, "by_user", "has_started"))
        .otherwise("position")
        .alias(_UNIT),
        hours=pl.col("hours").fill_null(pl.when(is_user).then(_USER_HOURS).otherwise(_SESSION_HOURS)),
        is_user=is_user,
    )
    entry = pl.lit(frame.with_row_index("row").select(pl.col("row").min().over(_UNIT)).to_series())
    until = pl.col("started_at").gather(entry) + pl.col("hours") * timedelta(hours=1)
    return frame.with_columns(
        pl.col("level", "split", "propensity", "logged_propensity", "week").gather(entry),
        followed_until=until,
        is_entry=pl.col("position") == pl.col(_UNIT),
        # A ramp moves users between arms, so it ends the follow-up in every arm alike.
        is_followed=pl.col("has_started")
        & pl.col("split").eq_missing(pl.col("split").gather(entry))
        & (pl.col("started_at") <= until).fill_null(True),
        has_other_arm=pl.col("level") != pl.col("level").gather(entry),
    )


def keep_followed(frame: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """The sessions that enter, and notes on those that do not. `frame` has the columns of `enrol`.

    A user's mean over the follow-up is a fair measure only if the arm does not change how long users stay:
    someone who leaves after a failure leaves a mean that is too low. The first session has no such bias, but
    more noise. So it takes the mean's place in an experiment whose arms differ in retention.
    """
    frame, notes = frame.filter("is_followed"), []
    if conflicts := frame.filter("has_other_arm")[_UNIT].n_unique():
        notes.append(
            f"Counted in their first arm: {conflicts:,} user{'s' * (conflicts > 1)} with more than one."
        )
    users = frame.filter("is_user").select(_UNIT, "level", _EXPERIMENT, "split")
    if uneven := [own[_UNIT] for own in users.partition_by(_EXPERIMENT) if _retention_differs(own)]:
        first = pl.col("position").sort_by("started_at", "position").first().over(_UNIT)
        frame = frame.filter(
            (pl.col("position") == first) | ~pl.col(_UNIT).is_in(pl.concat(uneven).implode())
        )
        notes.append(
            "The arms differ in how many sessions their users go on to have, so each user's first session "
            "alone is compared."
        )
    elif frame["is_user"].any():
        hours = " or ".join(f"{each:g}" for each in frame.filter("is_user")["hours"].unique().sort())
        notes.append(f"Each assigned user counts once, with their mean over their first {hours} hours.")
    return frame, notes


def prefer_assigned(frame: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Leaves out sessions with no assignment, so that an experiment alone sets the gaps between its arms.

    Levels that are still in use outside it are linked to it through the unassigned sessions of one arm.
    """
    level, is_assigned = pl.col("level"), pl.col("is_assigned")
    sizes = frame.group_by("level").agg(
        n=pl.len(), units=pl.col(_UNIT).filter(is_assigned).n_unique(), free=(~is_assigned).sum()
    )
    arms = sizes.filter(pl.col("units") >= MIN_UNITS).sort("free", "level", descending=[True, False])["level"]
    if len(arms) < 2:
        return frame, []
    outside = sizes.filter(pl.col("n") >= MIN_UNITS, pl.col("units") < MIN_UNITS)["level"].sort()
    recent = frame.filter(is_current()).filter(level.is_in(outside.implode()))["level"]
    if (recent.unique_counts() >= MIN_UNITS).any():
        assigned = frame.filter(is_assigned, level.is_in(arms.implode()))
        tried = [
            set(group["level"]) for group in assigned.select(_EXPERIMENT, "level").partition_by(_EXPERIMENT)
        ]
        links = {next(arm for arm in arms if arm in group) for group in tried}
        kept, notes = frame.filter(is_assigned | ~level.is_in(sorted(set(arms) - links))), []
    else:
        kept = frame.filter(is_assigned | ~level.is_in([*arms, *outside]))
        notes = [f"Hardly used since the experiment began, and so not ranked: {', '.join(outside)}."]
        notes = notes if len(outside) else []
    dropped = len(frame) - len(kept)
    return kept, [f"Sessions with no random assignment are left out: {dropped:,}.", *notes] if dropped else []


def is_current() -> pl.Expr:
    """Whether a session started no earlier than the first assigned one, or nobody can tell."""
    start = pl.col("started_at")
    return (start >= start.filter("is_assigned").min()).fill_null(True)


def untried_work(frame: pl.DataFrame) -> Mapping[str, str]:
    """Per arm, the kinds of work that only other arms did while the experiment ran, assigned or not.

    `frame` has the columns of `enrol`. A user's later tasks are outcomes, so only the first counts.
    """
    entries = frame.filter("is_entry", is_current())
    arms = entries.filter("is_assigned").group_by("level").len().filter(pl.col("len") >= MIN_UNITS)["level"]
    return find_shared_work(entries, sorted(arms)).missed if len(arms) > 1 else {}


def unit_share() -> pl.Expr:
    """A session's share of its unit, so that every assigned user counts once."""
    return 1 / pl.len().over(_UNIT)


def phase_weights(frame: pl.DataFrame) -> pl.Series:
    """Counts each phase of a ramp by its precision: 1 − Σ share², which is 2p(1 − p) for two arms.

    It is averaged over the units that entered on one day, so that a router's concurrent splits weigh alike.
    """
    splits = frame.filter("is_assigned")["split"].drop_nulls().unique()
    if len(splits) < 2:
        return pl.ones(len(frame), eager=True)
    precision = {}
    for split in splits:
        shares = json.loads(split).values()
        precision[split] = 1 - sum(share**2 for share in shares) / sum(shares) ** 2
    own = pl.when("is_assigned").then(
        pl.col("split").replace_strict(precision, default=None, return_dtype=pl.Float64)
    )
    rows = frame.select(_EXPERIMENT, "split", own=own, day=pl.col("followed_until").dt.date())
    rows = rows.with_columns(daily=pl.col("own").mean().over(_EXPERIMENT, "day"))
    weight = pl.when(pl.col("own").is_not_null()).then(pl.col("daily").mean().over(_EXPERIMENT, "split"))
    return rows.select((weight / weight.max()).round(9).clip(1e-6).fill_nan(1.0).fill_null(1.0)).to_series()


def _with_declared_rules(frame: pl.DataFrame, declared: Sequence[Experiment], component: str) -> pl.DataFrame:
    """Adds `hours` and `has_started`, from the settings of the experiment that a session was assigned in."""
    hours: pl.Expr = pl.lit(None, pl.Float64)
    started: pl.Expr = pl.lit(True)
    for plan in declared:
        if plan.component not in (None, component) or (plan.follow_up_hours is None and not plan.start):
            continue
        own = pl.col("is_assigned")
        if plan.name:
            own &= pl.col(_EXPERIMENT).eq_missing(plan.name)
        for arm in (plan.baseline, plan.candidate):
            own &= pl.col("arm").eq_missing(arm).any().over(_EXPERIMENT)
        if plan.follow_up_hours is not None:
            hours = pl.when(own).then(float(plan.follow_up_hours)).otherwise(hours)
        if plan.start:
            started = pl.when(own).then(pl.col("started_at").dt.date() >= plan.start).otherwise(started)
    return frame.with_columns(hours=hours, has_started=started.fill_null(False))


def _retention_differs(sessions: pl.DataFrame) -> bool:
    """An F test of the arms on 1 / sessions, whose gap bounds the bias of the users' means."""
    users = sessions.group_by(_UNIT).agg(pl.col("level", "split").first(), x=1 / pl.len())
    centred = users.sort(_UNIT).select("level", x=pl.col("x") - pl.col("x").mean().over("split"))
    arms = [arm["x"].to_numpy() for arm in centred.partition_by("level") if len(arm) > 1]
    if len(arms) < 2 or not (centred["x"].abs() > 1e-9).any():
        return False
    if all(arm.std() < 1e-9 for arm in arms):
        return True
    arm = np.repeat(np.arange(len(arms)), [len(each) for each in arms])
    return equal_means_p(np.concatenate(arms), arm) < _RETENTION_ALPHA

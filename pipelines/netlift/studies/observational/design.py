"""The observational design: which sessions are compared, what is held equal, and what is independent."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl

from netlift.inference.arrays import Ints, number
from netlift.inference.drift import Timeline
from netlift.inference.question import MIN_UNITS
from netlift.studies.design import Design
from netlift.studies.observational.mixing import UNDATED, Keys
from netlift.studies.observational.people import (
    MOST_VALUES,
    Clustering,
    People,
    choose_clusters,
    clusters_of,
    hold_people,
)
from netlift.studies.observational.periods import find_periods
from netlift.studies.observational.retries import find_retries
from netlift.studies.observational.switches import History, find_switches
from netlift.studies.shared_work import find_shared_work

BEFORE_AFTER = "before_after"
UNRANDOMIZED = ("observational", BEFORE_AFTER)
_ACROSS, _ALIKE = "before and after a switch", "on the same kind of work"
_WEEK_IN_STRATUM = r"\|(\d{4}-\d\d-\d\d|undated)"
# With this many sessions in each, every kind of work gets its own effect of the week.
_THICK = 50
_LEAST_KNOWN = 0.1
_PLURALS = {("person",): "people", ("project",): "projects", ("person", "project"): "people's projects"}


def observational_design(design: Design) -> Design:
    """Refines a design whose sessions were not all randomized. The assigned ones keep their strata."""
    design = _on_shared_work(_without_retries(replace(design, comparison=_ALIKE)))
    frame = design.frame
    keys, free = Keys.of(frame), ~frame["is_assigned"].to_numpy()
    compared = keys.take(free & keys.is_large)
    if len(np.unique(compared.level)) < 2:
        # With nothing to compare, too few users are no caveat.
        is_alone = len(_large_levels(frame)) < 2
        return replace(design, frame=frame.with_columns(cluster="assignee")) if is_alone else design
    history = find_switches(compared)
    people = history.people if history.successions else hold_people(compared)
    clustering = choose_clusters(
        compared,
        people,
        has_users=frame["user"].is_not_null().any(),
        in_turn=history.in_turn and not history.successions,
    )
    has_kinds = _has_kinds(frame.filter(free))
    is_plain = clustering.period == ("week",) and "day" not in clustering.keys and people == People()
    if is_plain and not has_kinds and not history.successions:
        return replace(design, clustered_by=clustering.name)

    def own(codes: Ints, assigned: Ints | int = 0) -> Ints:
        return np.where(free, 2 * codes + 1, 2 * assigned)

    block, group = frame["block"].cast(pl.Int64).to_numpy(), keys.cross(*people.held_keys)
    period, timeline = find_periods(keys, compared, clustering.period, history), None
    if history.successions:
        factors = [number(group, period)[0]]
        timeline = Timeline("day", "group", tuple(each.switch for each in history.successions))
    else:
        is_thick = len(np.unique(block)) <= min(len(frame) / _THICK, MOST_VALUES)
        time = number(block)[0] if is_thick and clustering.period == ("week",) else period
        factors = sorted([*(keys.cross(*each) for each in people.held), time], key=lambda each: -each.max())
    names = tuple(f"effect:{place}" for place in range(len(factors)))
    user = frame["user"].fill_null(frame["position"]).cast(pl.Int64).to_numpy()
    cluster = clusters_of(keys, clustering.keys)
    if not free.all():
        # A person's assigned sessions are not independent of their others.
        cluster = user if clustering.name == "user" else np.where(frame["by_user"], 2 * user, 2 * cluster + 1)
    others = [name for name in frame.columns if name.startswith("fixed:")]
    work = pl.col("position").min().over(pl.col("stratum").str.replace(_WEEK_IN_STRATUM, ""), *others)
    frame = frame.with_columns(
        *(pl.Series(name, own(codes)) for name, codes in zip(names, factors, strict=True)),
        work=own(frame.select(work).to_series().cast(pl.Int64).to_numpy(), block),
        kind=pl.when(~pl.col("is_assigned") & has_kinds).then("task_kind"),
        cluster=cluster,
        group=group,
        day=np.where(free, keys.day, UNDATED),
        # The turn level has no additive factors, and no allowance for drift.
        block=number(number(block)[0], own(number(group, keys.cross("day") if timeline else period)[0]))[0],
    )
    held = [name for name in design.held_equal if name != "week"]
    times = () if timeline else clustering.period
    design = replace(
        design,
        frame=frame,
        clustered_by="day" if timeline else clustering.name,
        held_equal=(*people.held_keys, *["task kind"] * has_kinds, *held, *times),
        strata=("work", "kind"),
        fixed_effects=names,
        timeline=timeline,
        comparison=_comparison(people, is_before_after=bool(timeline)),
        notes=(*design.notes, *_notes(frame, people, clustering, history)),
    )
    if not timeline:
        return design
    levels = frame["level"].unique().sort()
    eras = {levels[code - 1]: era for era, codes in enumerate(history.eras) for code in codes}
    return replace(design, name=BEFORE_AFTER, eras=eras)


def without_switch(comparison: str) -> str:
    """The words of a before-and-after comparison, for two levels of one era."""
    return comparison.removeprefix(_ACROSS).removeprefix(", ") or _ALIKE


def _without_retries(design: Design) -> Design:
    retry = find_retries(design.frame) & ~design.frame["is_assigned"].to_numpy()
    if not (count := int(retry.sum())):
        return design
    note = (
        f"Left out, as likely retries of a task that had just failed: {count:,} session{'s' * (count > 1)}."
    )
    return replace(design, frame=design.frame.filter(~retry), notes=(*design.notes, note))


def _on_shared_work(design: Design) -> Design:
    """Two levels that did all the work are still compared on all of it."""
    levels = _large_levels(design.frame)
    found = find_shared_work(design.frame, levels)
    if not found.missed:
        return design
    shared = design.frame.filter(found.is_shared | ~pl.col("level").is_in(levels))
    notes = [f"{level} did next to none of this work: {kinds}." for level, kinds in found.missed.items()]
    if len(levels) - len(found.missed) < 2 and _large_levels(shared) == levels:
        notes.append(f"The shared work alone is compared: {len(shared):,} of {len(design.frame):,} sessions.")
        design = replace(design, frame=shared)
    return replace(design, missed_work=found.missed, notes=(*design.notes, *notes))


def _has_kinds(frame: pl.DataFrame) -> bool:
    """Whether kinds of task vary, and two levels' logs show them. Logs without the request's text do not."""
    levels = frame.group_by("level").agg(n=pl.len(), known=pl.col("task_kind").is_not_null().mean())
    showing = levels.filter(pl.col("n") >= MIN_UNITS, pl.col("known") >= _LEAST_KNOWN)
    return len(showing) > 1 and frame["task_kind"].n_unique() > 1


def _large_levels(frame: pl.DataFrame) -> list[str]:
    return sorted(frame.group_by("level").len().filter(pl.col("len") >= MIN_UNITS)["level"])


def _comparison(people: People, *, is_before_after: bool) -> str:
    parts = [_ACROSS] * is_before_after
    if people.between:
        parts.append(f"between {_PLURALS[people.between]}")
    if within := [name for name in people.held_keys if name not in people.between]:
        parts.append(f"within each {' and '.join(within)}")
    return ", ".join(parts) or _ALIKE


def _notes(frame: pl.DataFrame, people: People, clustering: Clustering, history: History) -> list[str]:
    levels, notes = frame["level"].unique().sort(), []
    for each in history.successions:
        day = date(1970, 1, 1) + timedelta(each.switch.window()[1])
        days = f"{each.switch.reach} working days" if each.switch.reach > 1 else "working day"
        notes.append(
            f"{levels[each.later - 1]} followed {levels[each.earlier - 1]} on {day}. The jump between the "
            f"{days} on each side is held against the jumps at other dates. Anything else that changed that "
            "day is part of it."
        )
    if people.between and not history.successions:
        who = _PLURALS[people.between]
        notes.append(f"The {who} hardly mix, so whatever else sets them apart is part of the gap.")
    if clustering == Clustering((), ("day",)) and not history.successions:
        notes.append("There are too few days to tell how days differ, so it holds for these days only.")
    return notes

"""A verdict's analysis population: the sessions from which the leaderboard would take the same gap."""

import json
from dataclasses import dataclass, replace

import polars as pl

from netlift.config.monitoring import Experiment
from netlift.inference.question import MIN_UNITS
from netlift.monitoring.number_format import count
from netlift.monitoring.verdicts.sample_ratio import check_ratio
from netlift.studies.components import MODEL, column_of
from netlift.studies.randomized import enrol
from netlift.studies.reruns import compares_alone, drop_replaced
from netlift.warehouse.analysis import Window


@dataclass(frozen=True)
class Population:
    window: Window
    notes: tuple[str, ...]
    name: str = "live"
    experiment: str | None = None
    mismatch: str | None = None  # of the sample ratio
    is_planned: bool = False  # whether a logged split holds both arms
    veto: str | None = None
    # What the leaderboard compares while the experiment is too small to take its place.
    meanwhile: "Population | None" = None


def find_population(window: Window, plan: Experiment, absent: pl.DataFrame) -> Population:
    """`absent` are the assigned units that never had a session."""
    arms = plan.baseline, plan.candidate
    notes: list[str] = []
    if plan.start:
        has_started = pl.col("started_at").dt.date() >= plan.start
        window = replace(window, sessions=window.sessions.filter(has_started))
    enrolment = enrol(window, plan.component or MODEL)
    name, assigned = _find_experiment(enrolment, plan, notes)
    if assigned is None:
        return _without_experiment(window, plan)
    mismatch, checked = _check_ratio(assigned, _absent_from(absent, name, plan), notes)
    is_planned, meanwhile = checked and set(arms) <= _arms(assigned), None
    fewest = min(len(assigned.filter("is_entry", level=arm)) for arm in arms)
    if not plan.name and fewest >= MIN_UNITS:
        standing = drop_replaced(enrolment)[0].filter("is_assigned")
        if not compares_alone(standing, name, arms):
            assigned = standing
            notes.append("Other experiments link the two as well, and are pooled with it.")
            for other in standing["experiment"].unique().sort():
                whole = enrolment.filter("is_assigned", pl.col("experiment").eq_missing(other))
                found = _check_ratio(whole, _absent_from(absent, other, plan), [])[0]
                mismatch = mismatch or (found and f"In {other}: {found}")
    elif not (plan.name or plan.start or mismatch) and len(assigned) < len(enrolment):
        note = (
            f"The newest experiment with both has {count(fewest, 'unit')} in its smaller arm. Until it has "
            f"{MIN_UNITS}, other sessions count too, as on the leaderboard."
        )
        meanwhile = Population(window, (note,), veto="It cannot ship before its experiment has a result.")
    window = replace(window, sessions=window.sessions.join(assigned, on="position", how="semi"))
    return Population(window, tuple(notes), "live", name, mismatch, is_planned, meanwhile=meanwhile)


def _without_experiment(window: Window, plan: Experiment) -> Population:
    if not _has_both(window, "live", plan) and _has_both(window, "benchmark", plan):
        return Population(window, ("These are benchmark tasks, paired, and not live traffic.",), "benchmark")
    note = (
        "The data are only observational: no experiment assigned these two, so hidden differences in "
        "their users or work could explain the result."
    )
    return Population(window, (note,))


def _find_experiment(
    enrolment: pl.DataFrame, plan: Experiment, notes: list[str]
) -> tuple[str | None, pl.DataFrame | None]:
    """The named experiment, or else the newest with both arms, and its assigned sessions."""
    # Forced sessions still show which experiment is meant.
    logged = enrolment.filter(
        pl.col("is_assigned") | (pl.col("is_forced") & pl.col("propensity").ne_missing(1))
    )
    name, groups = plan.name, logged.partition_by("experiment", maintain_order=True)
    if not name:
        fitting = [group for group in groups if {plan.baseline, plan.candidate} <= _arms(group)]
        if not fitting:
            return None, None
        name = fitting[-1]["experiment"][0]
        if len(fitting) > 1:
            notes.append(f"Of {len(fitting)} experiments with both arms, this is the newest, {name}.")
    own = logged.filter(pl.col("experiment").eq_missing(pl.lit(name, pl.String)))
    if forced := own.filter(~pl.col("is_assigned")).height:
        notes.append(f"Left out: {count(forced, 'session')} in an arm that had no share of the split.")
    return name, own.filter("is_assigned")


def _arms(sessions: pl.DataFrame) -> set[str]:
    return set(sessions["level"].unique()).union(*map(json.loads, sessions["split"].drop_nulls().unique()))


def _has_both(window: Window, population: str, plan: Experiment) -> bool:
    levels = window.sessions.filter(population=population)[column_of(plan.component or MODEL)]
    return {plan.baseline, plan.candidate} <= set(levels.unique())


def _check_ratio(assigned: pl.DataFrame, absent: pl.DataFrame, notes: list[str]) -> tuple[str | None, bool]:
    """The sample-ratio mismatch, if there is one, and whether the logs allowed the check."""
    # Sessions of users who have no id are not independent draws, so their counts prove nothing.
    counted = assigned.filter("is_entry", pl.col("is_user") | ~pl.col("by_user")).select(absent.columns)
    ratio = check_ratio(counted)
    if absent.height:
        mismatch_among_active = ratio.mismatch
        ratio = check_ratio(pl.concat([counted, absent]))
        notes.append(f"Counted in the sample ratio only: {absent.height:,} assigned with no session.")
        if mismatch_among_active and not ratio.mismatch:
            notes.append("The arms differ in how many never had one, which may bias the effect.")
    if not ratio.checked:
        notes.append("The logs hold no split of identified units, so the sample ratio was not checked.")
    return ratio.mismatch, ratio.checked


def _absent_from(absent: pl.DataFrame, experiment: str | None, plan: Experiment) -> pl.DataFrame:
    own = absent.filter(pl.col("experiment").eq_missing(pl.lit(experiment, pl.String)))
    if plan.start:
        own = own.filter(pl.col("assigned_at").dt.date() >= plan.start)
    return own.select("level", "split", "propensity")

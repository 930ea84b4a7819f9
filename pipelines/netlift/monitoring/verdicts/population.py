"""The experiment's analysis population: each unit once, with its outcomes over a fixed follow-up."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

import numpy as np
import polars as pl

from netlift.config.monitoring import Experiment
from netlift.inference.arrays import Floats
from netlift.inference.columns import as_codes
from netlift.inference.sample import few_crossed_clusters
from netlift.inference.sequential import Rows, cluster_cap_weights
from netlift.monitoring.number_format import count
from netlift.monitoring.verdicts.sample_ratio import check_ratio
from netlift.studies.assignment import mark_randomized, mark_unit
from netlift.studies.components import MODEL, adjust_for_component
from netlift.studies.metric_weights import category_mix
from netlift.warehouse.analysis import Metric

_FOLLOW_UP_HOURS = {"user": 72.0, "session": 1.0}
_MOST_SESSIONS_A_USER = 10
_ENROLMENT_DAYS = 7
OUTCOME = "task_success"


@dataclass(frozen=True, kw_only=True)
class Trial:
    """The two arms' units that have finished their follow-up."""

    rows: Rows
    # Signed so that higher is better. NaN where not measured.
    outcomes: Mapping[str, Floats]
    # Of each randomized unit's sessions, the share that have a recorded outcome.
    recorded: Floats | None = None
    # Each category's share of the work, in the order of CATEGORIES.
    mix: tuple[float, ...] = (1, 1, 1)
    experiment: str | None = None
    design: str = "randomized"
    unit: str = "session"
    units_a_day: float = 0
    follow_up_days: float = 0
    # Units of the two arms that are still being followed.
    waiting: int = 0
    # Why no effect can be trusted.
    invalid_reason: str | None = None
    notes: tuple[str, ...] = ()


def enrol(
    sessions: pl.DataFrame,
    plan: Experiment,
    metrics: Sequence[Metric],
    as_of: date,
    absent: pl.DataFrame | None = None,
    components: Sequence[str] | None = None,
) -> Trial:
    """`sessions` and `absent` (assigned units with no session) come from `warehouse.experiments`.

    `components` are those that may be held equal beside the model: by default, all.
    """
    notes: list[str] = []
    if plan.start:
        sessions = sessions.filter(pl.col("started_at").dt.date() >= plan.start)
    sessions, design, name = _choose_design(mark_randomized(sessions), plan, notes)
    sessions = _identify_units(sessions, design, notes)
    unit = "user" if sessions["is_user"].any() else "session"
    hours = {kind: usual if plan.follow_up_hours is None else plan.follow_up_hours
             for kind, usual in _FOLLOW_UP_HOURS.items()}  # fmt: skip
    outcome = [pl.col(metric.column).is_not_null() for metric in metrics if metric.name == OUTCOME]
    sessions = sessions.with_columns(recorded=pl.any_horizontal(False, *outcome).cast(pl.Float64))
    units = _follow_up(sessions, metrics, hours, notes)

    invalid_reason, checked = None, False
    if design == "randomized":
        # Sessions of users who have no id are not independent draws, so their counts prove nothing.
        counted = units.filter(pl.col("is_user") | ~pl.col("by_user"))
        ratio = check_ratio(counted)
        if absent is not None and (missing := _absent_from(absent, name, plan)).height:
            mismatch_among_active = ratio.mismatch
            ratio = check_ratio(pl.concat([counted.select(missing.columns), missing]))
            notes.append(f"Counted in the sample ratio only: {missing.height:,} assigned with no session.")
            if mismatch_among_active and not ratio.mismatch:
                notes.append("The arms differ in how many never had one, which may bias the effect.")
        invalid_reason, checked = ratio.mismatch, ratio.checked
        if not checked:
            notes.append("The logs hold no split of identified units, so the sample ratio was not checked.")
    units = units.filter(pl.col("level").is_in([plan.baseline, plan.candidate]))
    units = units.with_columns(cell=_cell(design), treated=pl.col("level") == plan.candidate)
    if design != "randomized":
        units = _hold_equal(units, plan.component or MODEL, components, notes)
    planned = any({plan.baseline, plan.candidate} <= set(json.loads(s)) for s in _splits(units))
    if not invalid_reason and not (checked and planned) and not _overlap(units):
        invalid_reason = (
            f"No overlap: {plan.baseline} and {plan.candidate} never served the same kind of work in the "
            "same week or phase, so nothing can be compared. Run them side by side."
        )

    horizon = datetime.combine(as_of + timedelta(1), time())
    done = units.filter(pl.col("followed_until").is_null() | (pl.col("followed_until") <= horizon))
    return Trial(
        rows=_rows(done, design, notes),
        outcomes={metric.name: metric.direction * done[metric.column].to_numpy() for metric in metrics},
        recorded=done["recorded"].to_numpy() if design == "randomized" else None,
        mix=category_mix(done),
        experiment=name,
        design=design,
        unit=unit,
        units_a_day=_units_per_day(units, horizon),
        follow_up_days=hours[unit] / 24,
        waiting=units.height - done.height,
        invalid_reason=invalid_reason,
        notes=tuple(notes),
    )


def _choose_design(
    sessions: pl.DataFrame, plan: Experiment, notes: list[str]
) -> tuple[pl.DataFrame, str, str | None]:
    """The experiment's sessions if there is one, else all live sessions, else the benchmark's."""
    arms, live = {plan.baseline, plan.candidate}, sessions.filter(pl.col("population") == "live")
    # Forced sessions still show which experiment is meant. They are left out later, with a note.
    assigned = live.filter(pl.col("is_assigned") | (pl.col("is_forced") & pl.col("propensity").ne_missing(1)))
    groups = assigned.partition_by("experiment", maintain_order=True)
    if plan.name:
        return assigned.filter(pl.col("experiment") == plan.name), "randomized", plan.name
    if fitting := [group for group in groups if arms <= _arms(group)]:
        name = fitting[-1]["experiment"][0]
        if len(fitting) > 1:
            notes.append(f"Of {len(fitting)} experiments with both arms, this is the newest, {name}.")
        return fitting[-1], "randomized", name
    benchmark = sessions.filter(pl.col("population") == "benchmark")
    if not arms <= set(live["level"]) and arms <= set(benchmark["level"]):
        notes.append("These are benchmark tasks, paired, and not live traffic.")
        return benchmark.with_columns(user_key="task_id"), "paired", None
    notes.append(
        "The data are only observational: no experiment assigned these two, so hidden differences in their "
        "users or work could explain the result."
    )
    return live, "observational", None


def _absent_from(absent: pl.DataFrame, experiment: str | None, plan: Experiment) -> pl.DataFrame:
    own = absent.filter(pl.col("experiment").eq_missing(pl.lit(experiment, pl.String)))
    if plan.start:
        own = own.filter(pl.col("assigned_at").dt.date() >= plan.start)
    return own.select("level", "split", "propensity")


def _splits(sessions: pl.DataFrame) -> list[str]:
    return sessions["split"].drop_nulls().unique().to_list()


def _arms(sessions: pl.DataFrame) -> set[str]:
    return set(sessions["level"].unique()).union(*map(json.loads, _splits(sessions)))


def _identify_units(sessions: pl.DataFrame, design: str, notes: list[str]) -> pl.DataFrame:
    """Adds `unit_id`, and `is_user` where that unit is a known user, whose sessions are followed together."""
    if design != "randomized":
        return sessions.with_columns(by_user=False, is_user=False, unit_id=pl.int_range(pl.len()))
    kept = sessions.filter("is_assigned")
    if forced := sessions.height - kept.height:
        notes.append(f"Left out: {count(forced, 'session')} in an arm that had no share of the split.")
    kept = mark_unit(kept.with_columns(user="user_key"))
    kept = kept.with_columns(is_user=pl.col("by_user") & pl.col("user").is_not_null())
    return kept.with_columns(unit_id=as_codes(kept.select(pl.when("is_user").then("user")).to_series()))


def _follow_up(
    sessions: pl.DataFrame, metrics: Sequence[Metric], hours: Mapping[str, float], notes: list[str]
) -> pl.DataFrame:
    """One row per unit: its first assignment, and its mean outcomes during the follow-up."""
    span = (
        pl.when("is_user").then(timedelta(hours=hours["user"])).otherwise(timedelta(hours=hours["session"]))
    )
    sessions = sessions.with_columns(followed_until=pl.col("started_at").first().over("unit_id") + span)
    if not sessions["is_user"].any():
        return sessions
    # A ramp moves users between arms, so it ends the follow-up in every arm alike.
    sessions = sessions.filter(
        pl.col("split").eq_missing(pl.col("split").first().over("unit_id")),
        (pl.col("started_at") <= pl.col("followed_until")).fill_null(True),
    )
    columns = ["recorded", *(metric.column for metric in metrics)]
    units = sessions.group_by("unit_id", maintain_order=True).agg(
        pl.exclude(columns).first(), pl.col(columns).mean().round(12), arms=pl.col("level").n_unique()
    )
    if conflicts := int((units["arms"] > 1).sum()):
        notes.append(f"Counted in their first arm: {count(conflicts, 'user')} with more than one.")
    return units


def _cell(design: str) -> pl.Expr:
    """The stratum that a unit is compared within."""
    if design != "randomized":
        return pl.col("stratum")
    phase = pl.coalesce("split", pl.col("week").cast(pl.String), pl.lit(""))
    # What an assigned user asks for depends on their arm, so it must not be adjusted for.
    by_user = pl.col("by_user")
    # Weights are normalised inside cells, and in small ones they would leave a router's choices in place.
    routed = pl.struct("stratum", "level", "propensity").n_unique() > pl.struct("stratum", "level").n_unique()
    weighted = (routed & pl.col("propensity").is_not_null().all()).over(phase)
    return pl.when(by_user | weighted).then(phase).otherwise(phase + "|" + pl.col("stratum"))


def _hold_equal(
    units: pl.DataFrame, component: str, chosen: Sequence[str] | None, notes: list[str]
) -> pl.DataFrame:
    """Splits the cells by the other components, as the leaderboard does. Nothing randomized them."""
    logged = {text: json.loads(text) for text in units["components"].drop_nulls().unique()}
    others = {MODEL: units[MODEL]}
    for name in sorted({name for each in logged.values() for name in each} - {MODEL}):
        if chosen is None or name in chosen:
            values = {text: str(each[name]) for text, each in logged.items() if each.get(name) is not None}
            others[name] = units["components"].replace_strict(values, default=None, return_dtype=pl.String)
    others.pop(component, None)
    for name, column in others.items():
        found = adjust_for_component(units, column, component, name)
        if found.stratify:
            units = units.with_columns(cell=pl.format("{}|{}", "cell", column.rank("dense").fill_null(0)))
        if found.note:
            notes.append(found.note)
    return units


def _overlap(units: pl.DataFrame) -> bool:
    return bool((units.group_by("cell").agg(pl.col("treated").n_unique())["treated"] == 2).any())


def _rows(units: pl.DataFrame, design: str, notes: list[str]) -> Rows:
    treated, cluster = units["treated"].to_numpy(), as_codes(units["user_key"])
    users = len(np.unique(cluster))
    if design != "paired" and few_crossed_clusters(cluster, treated.astype(np.int64)):
        cluster = np.arange(units.height)
        notes.append(
            f"With only {count(users, 'user')}, sessions count as independent: it holds for them only."
        )
    if design == "observational":
        score = pl.col("complexity_score")
        scores = units.select(score.fill_null(score.mean().over("cell")).fill_null(0)).to_series().to_numpy()
        weight = cluster_cap_weights(cluster, treated, _MOST_SESSIONS_A_USER)
        return Rows(treated, as_codes(units["cell"]), cluster, weight, scores)
    # Inside a phase every unit had the same probabilities, unless its own propensity says otherwise.
    propensity = pl.col("propensity")
    varies = pl.struct("level", "propensity").n_unique().over("cell") > 2
    inverse = pl.when(pl.col("split").is_null() | varies, propensity.is_not_null().all().over("cell"))
    weight = units.select(inverse.then(1 / pl.col("propensity")).otherwise(1.0)).to_series().to_numpy()
    return Rows(treated, as_codes(units["cell"]), cluster, weight)


def _units_per_day(units: pl.DataFrame, horizon: datetime) -> float:
    starts = units["started_at"].drop_nulls()
    if starts.is_empty():
        return 0
    days: int = min(_ENROLMENT_DAYS, (horizon.date() - starts[0].date()).days)
    return int((starts >= horizon - timedelta(days)).sum()) / max(days, 1)

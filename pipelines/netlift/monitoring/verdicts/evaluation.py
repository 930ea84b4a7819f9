"""Verdicts from the tables: one on request, or one for each declared experiment."""

import dataclasses
import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

import duckdb
import msgspec
import polars as pl
from msgspec.structs import replace

from netlift.config import Config
from netlift.config.monitoring import Experiment
from netlift.errors import UsageError
from netlift.inference import OVERALL
from netlift.monitoring.names import normalize_name, resolve_experiment, resolve_levels, resolve_name
from netlift.monitoring.number_format import count
from netlift.monitoring.verdicts.decision import Verdict, decide, margins, undecided
from netlift.monitoring.verdicts.evidence import SWITCH
from netlift.monitoring.verdicts.reach import last_days, work_outside
from netlift.monitoring.verdicts.trial import run_trial
from netlift.studies.observational.design import UNRANDOMIZED
from netlift.warehouse import experiments as tables
from netlift.warehouse.analysis import Window, read_window

log = logging.getLogger(__name__)

_DEFAULTS = Config()


def evaluate_experiment(
    database: duckdb.DuckDBPyConnection, asked: Experiment, as_of: date, config: Config = _DEFAULTS
) -> Verdict:
    return _evaluate(database, read_window(database, as_of, None, config.idle_minutes), asked, config)


def with_window(config: Config, days: int | None) -> Config:
    """The settings with a leaderboard's own window, which a run's `--window` may have set."""
    return replace(config, window=days or "all")


def declared_plan(
    database: duckdb.DuckDBPyConnection, asked: Experiment, declared: Sequence[Experiment]
) -> Experiment:
    """The settings' rules for this comparison, if any, so that it agrees with the nightly verdict."""
    asked = resolve_levels(database, asked)
    for plan in reversed(declared):
        with suppress(UsageError):
            plan = resolve_levels(database, plan)
            same = all(
                getattr(plan, key) == getattr(asked, key) for key in ("component", "baseline", "candidate")
            )
            if same and (
                not asked.name or not plan.name or normalize_name(asked.name) == normalize_name(plan.name)
            ):
                return plan
    return asked


def declared_verdicts(
    database: duckdb.DuckDBPyConnection,
    declared: Sequence[Experiment],
    as_of: date,
    config: Config = _DEFAULTS,
) -> pl.DataFrame:
    if not declared:
        return pl.DataFrame({"as_of": []})
    window, rows = read_window(database, as_of, None, config.idle_minutes), []
    for plan in declared:
        try:
            verdict = _evaluate(database, window, plan, config)
        except UsageError as error:
            # An experiment may be declared before it starts, and that must not stop the night's run.
            log.warning("No verdict on %s against %s: %s", plan.candidate, plan.baseline, error)
            verdict = undecided(plan, as_of, "invalid", str(error))
        guardrails = msgspec.json.encode(verdict.guardrails).decode()
        rows.append({**msgspec.structs.asdict(verdict), "guardrails": guardrails})
    return pl.DataFrame(rows, infer_schema_length=None)


def _evaluate(
    database: duckdb.DuckDBPyConnection, window: Window, asked: Experiment, config: Config
) -> Verdict:
    plan = _resolve_metrics(resolve_levels(database, asked), [metric.name for metric in window.metrics])
    plan = resolve_experiment(plan, window.assignments)
    absent = tables.read_units_without_sessions(database, plan.component or "model", window.as_of)
    trial = run_trial(window, plan, config.estimation, absent)
    if trial.design == "randomized" and (limit := work_outside(window, plan)):
        veto = trial.veto or "It cannot ship until it has been tried on the work that it missed."
        trial = dataclasses.replace(trial, notes=(limit, *trial.notes), veto=veto)
    days = config.window
    if trial.design in UNRANDOMIZED and days != "all" and (recent := last_days(window, plan, days)):
        window, plan = recent
        trial = run_trial(window, plan, config.estimation, absent)
        note = f"As on the leaderboard, the last {count(days, 'day')} count."
        trial = dataclasses.replace(trial, notes=(*trial.notes, note))
    return decide(trial, plan, window.as_of)


def _resolve_metrics(plan: Experiment, metrics: Sequence[str]) -> Experiment:
    return replace(
        plan,
        metric=resolve_name(plan.metric, {OVERALL, *metrics}, "metric"),
        guardrails={
            resolve_name(name, {OVERALL, *metrics}, "metric"): m for name, m in margins(plan).items()
        },
        tripwires=tuple(
            resolve_name(name, {OVERALL, *metrics}, "metric")
            for name in plan.tripwires
            # A warehouse that an earlier release published lacks this default.
            if name != SWITCH or SWITCH in metrics
        ),
    )

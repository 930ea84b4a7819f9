"""Verdicts from the tables: one on request, or one for each declared experiment."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date

import duckdb
import msgspec
import polars as pl
from msgspec.structs import replace

from netlift.config.estimation import Estimation
from netlift.config.monitoring import Experiment
from netlift.errors import UsageError
from netlift.inference import OVERALL
from netlift.monitoring.names import normalize_name, resolve_levels, resolve_name
from netlift.monitoring.verdicts.decision import Verdict, decide, margins, undecided
from netlift.monitoring.verdicts.population import enrol
from netlift.studies.metric_weights import with_configured_weights
from netlift.warehouse import experiments as tables
from netlift.warehouse.analysis import read_metrics

log = logging.getLogger(__name__)

_DEFAULTS = Estimation()


def evaluate_experiment(
    database: duckdb.DuckDBPyConnection, asked: Experiment, as_of: date, settings: Estimation = _DEFAULTS
) -> Verdict:
    metrics = {
        metric.name: metric for metric in with_configured_weights(read_metrics(database), settings.weights)
    }
    plan = _resolve_metrics(resolve_levels(database, asked), metrics)
    wanted = {plan.metric, "praise", *margins(plan), *plan.tripwires}
    used = [metric for metric in metrics.values() if metric.name in wanted or any(metric.weights)]
    component = plan.component or "model"
    sessions = tables.read_experiment_sessions(database, component, used, as_of)
    if plan.name:
        plan = replace(
            plan, name=resolve_name(plan.name, set(sessions["experiment"].drop_nulls()), "experiment")
        )
    absent = tables.read_units_without_sessions(database, component, as_of)
    return decide(enrol(sessions, plan, used, as_of, absent, settings.components), plan, used, as_of)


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
    settings: Estimation = _DEFAULTS,
) -> pl.DataFrame:
    rows = []
    for plan in declared:
        try:
            verdict = evaluate_experiment(database, plan, as_of, settings)
        except UsageError as error:
            # An experiment may be declared before it starts, and that must not stop the night's run.
            log.warning("No verdict on %s against %s: %s", plan.candidate, plan.baseline, error)
            verdict = undecided(plan, as_of, "invalid", str(error))
        guardrails = msgspec.json.encode(verdict.guardrails).decode()
        rows.append({**msgspec.structs.asdict(verdict), "guardrails": guardrails})
    return pl.DataFrame(rows or {"as_of": []}, infer_schema_length=None)


def _resolve_metrics(plan: Experiment, metrics: Mapping[str, object]) -> Experiment:
    return replace(
        plan,
        metric=resolve_name(plan.metric, {OVERALL, *metrics}, "metric"),
        guardrails={
            resolve_name(name, {OVERALL, *metrics}, "metric"): m for name, m in margins(plan).items()
        },
        tripwires=tuple(resolve_name(name, {OVERALL, *metrics}, "metric") for name in plan.tripwires),
    )

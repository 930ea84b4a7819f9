"""Verdicts from the tables: one on request, or one for each declared experiment."""

import difflib
import logging
from collections.abc import Collection, Mapping, Sequence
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
from netlift.monitoring.population import enrol
from netlift.monitoring.verdict import Verdict, decide, margins, undecided
from netlift.studies.metric_weights import with_configured_weights
from netlift.warehouse import experiments as tables
from netlift.warehouse.analysis import read_metrics

log = logging.getLogger(__name__)

_DEFAULTS = Estimation()


def judge(
    database: duckdb.DuckDBPyConnection, asked: Experiment, as_of: date, settings: Estimation = _DEFAULTS
) -> Verdict:
    metrics = {
        metric.name: metric for metric in with_configured_weights(read_metrics(database), settings.weights)
    }
    plan = _spell_metrics(spell_levels(database, asked), metrics)
    wanted = {plan.metric, "praise", *margins(plan), *plan.tripwires}
    used = [metric for metric in metrics.values() if metric.name in wanted or any(metric.weights)]
    component = plan.component or "model"
    sessions = tables.read_experiment_sessions(database, component, used, as_of)
    if plan.name:
        plan = replace(plan, name=spell(plan.name, set(sessions["experiment"].drop_nulls()), "experiment"))
    absent = tables.read_units_without_sessions(database, component, as_of)
    return decide(enrol(sessions, plan, used, as_of, absent, settings.components), plan, used, as_of)


def declared_plan(
    database: duckdb.DuckDBPyConnection, asked: Experiment, declared: Sequence[Experiment]
) -> Experiment:
    """The settings' rules for this comparison, if any, so that it agrees with the nightly verdict."""
    asked = spell_levels(database, asked)
    for plan in reversed(declared):
        with suppress(UsageError):
            plan = spell_levels(database, plan)
            same = all(
                getattr(plan, key) == getattr(asked, key) for key in ("component", "baseline", "candidate")
            )
            if same and (not asked.name or not plan.name or _fold(asked.name) == _fold(plan.name)):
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
            verdict = judge(database, plan, as_of, settings)
        except UsageError as error:
            # An experiment may be declared before it starts, and that must not stop the night's run.
            log.warning("No verdict on %s against %s: %s", plan.candidate, plan.baseline, error)
            verdict = undecided(plan, as_of, "invalid", str(error))
        guardrails = msgspec.json.encode(verdict.guardrails).decode()
        rows.append({**msgspec.structs.asdict(verdict), "guardrails": guardrails})
    return pl.DataFrame(rows or {"as_of": []}, infer_schema_length=None)


def spell(given: str, known: Collection[str], what: str) -> str:
    """The known name that was meant, whatever its case and separators."""
    if given in known:
        return given
    if len(matches := [name for name in known if _fold(name) == _fold(given)]) == 1:
        return matches[0]
    nearest = difflib.get_close_matches(given, sorted(known), n=1, cutoff=0)
    hint = f"Did you mean '{nearest[0]}'?" if nearest else "They name none."
    raise UsageError(f"The tables have no {what} '{given}'. {hint}")


def spell_levels(database: duckdb.DuckDBPyConnection, plan: Experiment) -> Experiment:
    """The plan with its component found, and its levels as the tables spell them."""
    levels, aliases = tables.read_levels(database), tables.read_aliases(database)
    if plan.component:
        component = spell(plan.component, levels, "component")
    else:
        named = {_fold(plan.baseline), _fold(plan.candidate)}
        component = max(
            sorted(levels), key=lambda c: (len(named & {_fold(level) for level in levels[c]}), c == "model")
        )
    baseline, candidate = (
        spell(aliases.get(name.lower(), name) if component == "model" else name, levels[component], component)
        for name in (plan.baseline, plan.candidate)
    )
    if baseline == candidate:
        raise UsageError(f"The baseline and the candidate are both '{baseline}'. Name two different levels.")
    return replace(plan, component=component, baseline=baseline, candidate=candidate)


def _spell_metrics(plan: Experiment, metrics: Mapping[str, object]) -> Experiment:
    return replace(
        plan,
        metric=spell(plan.metric, {OVERALL, *metrics}, "metric"),
        guardrails={spell(name, {OVERALL, *metrics}, "metric"): m for name, m in margins(plan).items()},
        tripwires=tuple(spell(name, {OVERALL, *metrics}, "metric") for name in plan.tripwires),
    )


def _fold(name: str) -> str:
    return name.strip().casefold().replace("-", "_").replace(" ", "_")

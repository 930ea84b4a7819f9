"""Matching the names that a user typed to those in the tables."""

import difflib
from collections.abc import Collection, Sequence
from contextlib import suppress

import duckdb
import polars as pl
from msgspec.structs import replace

from netlift.config.monitoring import Experiment
from netlift.errors import UsageError
from netlift.warehouse import experiments as tables


def resolve_name(given: str, known: Collection[str], what: str) -> str:
    """The known name that was meant, whatever its case and separators."""
    if given in known:
        return given
    if len(matches := [name for name in known if normalize_name(name) == normalize_name(given)]) == 1:
        return matches[0]
    nearest = difflib.get_close_matches(given, sorted(known), n=1, cutoff=0)
    hint = f"Did you mean '{nearest[0]}'?" if nearest else "They name none."
    raise UsageError(f"The tables have no {what} '{given}'. {hint}")


def resolve_levels(database: duckdb.DuckDBPyConnection, plan: Experiment) -> Experiment:
    """The plan with its component found, and its levels as the tables spell them."""
    levels, aliases = tables.read_levels(database), tables.read_aliases(database)
    if plan.component:
        component = resolve_name(plan.component, levels, "component")
    else:
        named = {normalize_name(plan.baseline), normalize_name(plan.candidate)}
        component = max(
            sorted(levels),
            key=lambda c: (len(named & {normalize_name(level) for level in levels[c]}), c == "model"),
        )
    baseline, candidate = (
        resolve_name(
            aliases.get(name.lower(), name) if component == "model" else name, levels[component], component
        )
        for name in (plan.baseline, plan.candidate)
    )
    if baseline == candidate:
        raise UsageError(f"The baseline and the candidate are both '{baseline}'. Name two different levels.")
    return replace(plan, component=component, baseline=baseline, candidate=candidate)


def resolve_experiment(plan: Experiment, assignments: pl.DataFrame) -> Experiment:
    """The plan with its name as the assignments spell it."""
    if not plan.name:
        return plan
    logged = set(assignments.filter(component=plan.component)["experiment"].drop_nulls())
    return replace(plan, name=resolve_name(plan.name, logged, "experiment"))


def resolve_declared(
    database: duckdb.DuckDBPyConnection, declared: Sequence[Experiment], assignments: pl.DataFrame
) -> tuple[Experiment, ...]:
    """Those of the declared experiments that the tables know."""
    resolved = []
    for plan in declared:
        with suppress(UsageError):
            resolved.append(resolve_experiment(resolve_levels(database, plan), assignments))
    return tuple(resolved)


def normalize_name(name: str) -> str:
    return name.strip().casefold().replace("-", "_").replace(" ", "_")

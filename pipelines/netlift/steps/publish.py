"""The publish step: stores the results in the lake, and replaces the warehouse atomically."""

from datetime import date

import polars as pl

from netlift.lake.results import newest_date, read_results, store_results
from netlift.steps import estimate, gate_results, gate_tables
from netlift.steps.runs import gates
from netlift.steps.runs.freshness import remember_exported, remember_published
from netlift.steps.runs.history import read_runs, record_run
from netlift.steps.runs.job import Job
from netlift.steps.runs.operations import read_operations
from netlift.steps.runs.provenance import describe_inputs, explain_change
from netlift.warehouse import publish as warehouse
from netlift.warehouse.experiments import mark_freshness
from netlift.warehouse.snapshot import open_snapshot


def run(job: Job) -> None:
    if job.run.idle:
        _record_only(job)
        return
    gate_tables.ensure(job)
    estimate.ensure(job)
    gate_results.ensure(job)
    results = {**estimate.read_staged(job), "gate_checks": gates.read_checks(job)}
    job.run.provenance = describe_inputs(job)
    # A retry would compare the results with themselves.
    job.run.change = job.run.change or explain_change(job, results["leaderboard"])
    store_results(job.lake, job.as_of, job.run.window_days, results)
    record_run(job)
    if not job.run.request.backfill_to:
        _replace_warehouse(job)


def _record_only(job: Job) -> None:
    """The results stand, so the warehouse gains only the run's own row."""
    job.run.provenance = describe_inputs(job)
    record_run(job)
    warehouse.replace_runs(job.workspace, read_runs(job.lake))
    remember_published(job)
    remember_exported(job)


def summarize(job: Job) -> str:
    return f"Published {job.workspace.warehouse}. {job.run.change or ''}".rstrip()


def run_backfill(job: Job) -> None:
    """The warehouse is copied once for all of a backfill's dates."""
    gate_tables.ensure(job)
    _replace_warehouse(job)


def run_provisional(job: Job) -> None:
    """Publishes the newest sessions and alerts, beside the last full run's results."""
    gate_tables.ensure(job)
    record_run(job)
    _replace_warehouse(job)


def _replace_warehouse(job: Job) -> None:
    newest = newest_date(job.lake)
    with open_snapshot(job.workspace, stored_tables(job, newest)) as database:
        mark_freshness(database, newest, provisional=job.run.request.provisional)
        warehouse.publish(database, job.workspace)
    remember_published(job)


def stored_tables(job: Job, as_of: date | None) -> dict[str, pl.DataFrame]:
    """The published tables that come from the lake, with one date's results."""
    return {**read_operations(job), **(read_results(job.lake, as_of) if as_of else {})}

"""The publish and export steps."""

import shutil
from contextlib import AbstractContextManager
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import polars as pl

from netlift import reporting
from netlift.lake.results import newest_date, read_results, store_results
from netlift.reporting.atomic_replace import replace_folder
from netlift.steps.intake import remember_published
from netlift.steps.judging import operations, pass_tables, passed_results
from netlift.steps.runs.history import record_run
from netlift.steps.runs.job import Job
from netlift.steps.runs.lock import writer_lock
from netlift.steps.runs.provenance import describe_inputs, explain_change
from netlift.warehouse import publish as warehouse
from netlift.warehouse.experiments import mark_freshness
from netlift.warehouse.snapshot import open_snapshot
from netlift.workspace import Workspace


def publish(job: Job) -> None:
    results = passed_results(job)
    job.run.provenance = describe_inputs(job)
    # A retry would compare the results with themselves.
    job.run.change = job.run.change or explain_change(job, results["leaderboard"])
    store_results(job.lake, job.as_of, job.run.window_days, results)
    record_run(job)
    if not job.run.backfill_to:
        _swap(job)


def publish_backfill(job: Job) -> None:
    """The warehouse is copied once for all of a backfill's dates."""
    pass_tables(job)
    _swap(job)


def publish_provisional(job: Job) -> None:
    """Publishes the newest sessions and alerts, beside the last full run's results."""
    pass_tables(job)
    record_run(job)
    _swap(job)


def _swap(job: Job) -> None:
    newest = newest_date(job.lake)
    with open_snapshot(job.workspace, _stored(job, newest)) as database:
        mark_freshness(database, newest, provisional=job.run.provisional)
        warehouse.publish(database, job.workspace)
    remember_published(job)


def export(job: Job) -> None:
    staged = job.folder / "report"
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir()
    with open_date(job) as database:
        reporting.export(database, staged, public=job.run.public or job.config.report.public)
    replace_folder(staged, job.workspace.reports / str(job.as_of))
    if job.as_of == newest_date(job.lake):
        replace_folder(staged, job.workspace.reports / "latest")


def rewrite_latest(workspace: Workspace, *, public: bool) -> Path:
    """Makes the latest report again from the warehouse, and returns its folder."""
    # Refused before the lock is taken, which would leave files where there is no workspace.
    warehouse.open_warehouse(workspace).close()
    latest = workspace.reports / "latest"
    with (
        writer_lock(workspace, "netlift report"),
        warehouse.open_warehouse(workspace) as database,
        TemporaryDirectory(dir=workspace.build) as staged,
    ):
        reporting.export(database, Path(staged), public=public)
        replace_folder(Path(staged), latest)
    return latest


def open_date(job: Job) -> AbstractContextManager[duckdb.DuckDBPyConnection]:
    """The published tables, with the results of the run's own date, which may not be the newest."""
    return open_snapshot(job.workspace, _stored(job, job.as_of), published=not job.run.backfill_to)


def _stored(job: Job, as_of: date | None) -> dict[str, pl.DataFrame]:
    return {**operations(job), **(read_results(job.lake, as_of) if as_of else {})}

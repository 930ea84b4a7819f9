"""The export step: writes the report of the run's date."""

import shutil
from contextlib import AbstractContextManager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from netlift import reporting
from netlift.lake.results import newest_date
from netlift.reporting.atomic_replace import replace_folder
from netlift.steps.publish import stored_tables
from netlift.steps.runs.freshness import remember_exported
from netlift.steps.runs.job import Job
from netlift.steps.runs.lock import writer_lock
from netlift.warehouse import publish as warehouse
from netlift.warehouse.snapshot import open_snapshot
from netlift.workspace import Workspace


def run(job: Job) -> None:
    staged = job.folder / "report"
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir()
    with open_date(job) as database:
        reporting.export(database, staged, public=job.run.request.public or job.config.report.public)
    replace_folder(staged, job.workspace.reports / str(job.as_of))
    if job.as_of == newest_date(job.lake):
        replace_folder(staged, job.workspace.reports / "latest")
    remember_exported(job)


def summarize(job: Job) -> str:
    return f"Report: {job.workspace.reports / str(job.as_of) / 'index.html'}"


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
    return open_snapshot(
        job.workspace, stored_tables(job, job.as_of), published=not job.run.request.backfill_to
    )

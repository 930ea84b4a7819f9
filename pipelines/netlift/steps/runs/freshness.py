"""Whether anything has changed since the warehouse was last published, and since the last report."""

import hashlib
import os
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import netlift
from netlift.steps.runs.alerting import read_alerts
from netlift.steps.runs.job import Job, utc_now
from netlift.workspace import bundled

# What the later steps write, and the tables that are written anew when a file merely disappears.
_NOT_INPUTS = ("runs", "results/", "labels", "answers", "scored_reviews/", "files", "rejects")
_LIBRARIES = ("duckdb", "great-expectations", "numba", "numpy", "polars", "scikit-learn", "scipy")


def digest_inputs(job: Job) -> str:
    digest = hashlib.sha256(str(sum(part.rows for part in job.lake.parts("rejects"))).encode())
    for part in job.lake.parts():
        if not part.table.startswith(_NOT_INPUTS):
            digest.update(part.path.encode())
    own = (*job.workspace.seeds.glob("*"), *job.workspace.models.rglob("*"))
    for path in (job.workspace.settings, *sorted(own)):
        if path.is_file():
            digest.update(f"{path.name}:{path.stat().st_mtime_ns}".encode())
    return digest.hexdigest()


def is_published(job: Job) -> bool:
    marker = _marker(job)
    return job.workspace.warehouse.exists() and marker.exists() and marker.read_text() == job.run.state.inputs


def remember_published(job: Job) -> None:
    _marker(job).write_text(job.run.state.inputs)


def _marker(job: Job) -> Path:
    return job.workspace.build / "published.txt"


def is_exported(job: Job, tables: str) -> bool:
    """Whether the warehouse and the report are what this run would make of that version of the tables."""
    marker = _export_marker(job)
    return _may_skip(job) and marker.exists() and marker.read_text() == _digest_export(job, tables)


def remember_exported(job: Job, tables: str) -> None:
    if _may_skip(job):
        _export_marker(job).write_text(_digest_export(job, tables))


def _may_skip(job: Job) -> bool:
    """A scheduler's run frees the lock between its steps, and each date of a backfill is asked for."""
    request = job.run.request
    return not (request.scheduled or request.provisional or request.backfill_to)


def _digest_export(job: Job, tables: str) -> str:
    """Of all that the gates, the estimates and the report read, and of what they wrote."""
    workspace, run = job.workspace, job.run
    parts = [part.path for part in job.lake.parts() if part.table != "runs"]
    data = tables, parts, read_alerts(job.lake).rows()
    settings = job.config, run.request.public, run.request.dated, run.window_days, workspace.root
    code = Path(netlift.__file__).parent, bundled("expectations"), workspace.root / "expectations"
    rules = [
        (path, path.stat().st_mtime_ns, path.stat().st_size) for folder in code for path in _files(folder)
    ]
    versions = [version(name) for name in _LIBRARIES]
    digest = hashlib.sha256(ascii((data, settings, rules, versions, run.as_of, utc_now().date())).encode())
    reports = (workspace.reports / name for name in (str(run.as_of), "latest"))
    for path in (workspace.warehouse, *(file for folder in reports for file in _files(folder))):
        if path.exists():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        yield from (path for name in sorted(names) if (path := Path(parent, name)).is_file())


def _export_marker(job: Job) -> Path:
    return job.workspace.build / "exported.txt"

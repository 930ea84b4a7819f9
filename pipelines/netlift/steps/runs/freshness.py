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


def digest_request(job: Job, tables: str) -> str:
    """Of the tables' version, and the settings, code and date that the results will rest on."""
    run, code = job.run, (Path(netlift.__file__).parent, bundled("expectations"))
    settings = job.config, run.request.public, run.request.dated, run.window_days, job.workspace.root
    rules = [(path, (status := path.stat()).st_mtime_ns, status.st_size) for path in _files(*code)]
    versions = [version(name) for name in _LIBRARIES]
    inputs = tables, settings, rules, versions, run.as_of, utc_now().date()
    return hashlib.sha256(ascii(inputs).encode()).hexdigest()


def is_exported(job: Job) -> bool:
    """Whether the warehouse and the report are already what this run would make."""
    marker = _export_marker(job)
    return _may_skip(job) and marker.exists() and marker.read_text() == _digest_export(job)


def remember_exported(job: Job) -> None:
    if _may_skip(job):
        _export_marker(job).write_text(_digest_export(job))


def _may_skip(job: Job) -> bool:
    request = job.run.request
    return not (
        # A scheduler frees the lock between steps, and a backfill keeps its own record.
        request.scheduled
        or request.provisional
        or request.backfill_to
        # A workspace's own suite may read the clock, or any file.
        or any(_files(job.workspace.root / "expectations"))
        # A question about a session that is cut at the date may have gone unanswered.
        or (request.dated and job.config.labeling.llm)
    )


def _digest_export(job: Job) -> str:
    """Of the request, the lake and the alerts, and of the files that were made from them."""
    workspace, parts = job.workspace, [part.path for part in job.lake.parts() if part.table != "runs"]
    digest = hashlib.sha256(ascii((job.run.state.request, parts, read_alerts(job.lake).rows())).encode())
    for path in (
        workspace.warehouse,
        *_files(workspace.reports / str(job.as_of), workspace.reports / "latest"),
    ):
        if path.exists():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _files(*tops: Path) -> Iterator[Path]:
    for top in tops:
        for parent, folders, names in os.walk(top, followlinks=True):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            yield from (path for name in sorted(names) if (path := Path(parent, name)).is_file())


def _export_marker(job: Job) -> Path:
    return job.workspace.build / "exported.txt"

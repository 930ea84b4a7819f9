"""Whether anything has changed since the warehouse was last published, and since the last report."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path

import netlift
from netlift.labeling.feedback.model import refitted_path
from netlift.steps.runs.alerting import read_alerts
from netlift.steps.runs.job import Job, utc_now
from netlift.steps.runs.provenance import describe_inputs
from netlift.workspace import bundled

# What the later steps write, and the tables that are written anew when a file merely disappears.
_NOT_INPUTS = ("runs", "results/", "labels", "answers", "scored_reviews/", "files", "rejects")
_LIBRARIES = ("duckdb", "great-expectations", "numba", "numpy", "polars", "scikit-learn", "scipy")


def _digest_rules(job: Job) -> str:
    """Of the settings as the job read them, the workspace's own rules, and the code."""
    workspace = job.workspace
    own = workspace.seeds, workspace.models, workspace.root / "expectations"
    files = [*_files(*own, Path(netlift.__file__).parent, bundled("expectations"))]
    files += filter(Path.exists, [refitted_path(workspace)])
    stamps = [(path, (status := path.stat()).st_mtime_ns, status.st_size) for path in files]
    return _digest(job.config, stamps, [version(name) for name in _LIBRARIES])


def digest_inputs(job: Job) -> str:
    """Of the lake's facts, the rules and today's date. Taken before the rules are used, it misses no edit."""
    parts = [part.path for part in job.lake.parts() if not part.table.startswith(_NOT_INPUTS)]
    rejects = sum(part.rows for part in job.lake.parts("rejects"))
    return _digest(parts, rejects, _digest_rules(job), utc_now().date())


def is_published(job: Job) -> bool:
    marker = _marker(job)
    is_there = job.workspace.warehouse.exists() and marker.exists()
    return is_there and marker.read_text() == _digest_published(job)


def remember_published(job: Job) -> None:
    _marker(job).write_text(_digest_published(job))


def _digest_published(job: Job) -> str:
    return _digest(job.run.state.inputs, read_alerts(job.lake).rows())


def _marker(job: Job) -> Path:
    return job.workspace.build / "published.txt"


def digest_request(job: Job, tables: str) -> str:
    """Of the tables' version, the rules, today's date, and what the run was asked for."""
    run = job.run
    asked = run.request.public, run.request.dated, run.window_days, run.as_of, job.workspace.root
    return _digest(tables, _digest_rules(job), utc_now().date(), asked)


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
    made = workspace.warehouse, *_files(workspace.reports / str(job.as_of), workspace.reports / "latest")
    return _digest(job.run.state.request, parts, read_alerts(job.lake).rows(), _contents(made))


def digest_date(job: Job) -> str:
    """Of what a backfill's date rests on, and of its report. Later sessions do not change it."""
    side_parts = [part.path for part in job.lake.parts("side_rows")]
    report = _contents(_files(job.workspace.reports / str(job.as_of)))
    return _digest(describe_inputs(job), side_parts, _digest_rules(job), report)


def _contents(paths: Iterable[Path]) -> dict[Path, bytes]:
    digests = {}
    for path in filter(Path.exists, paths):
        with path.open("rb") as file:
            digests[path] = hashlib.file_digest(file, "sha256").digest()
    return digests


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()


def _files(*tops: Path) -> Iterator[Path]:
    for top in tops:
        for parent, folders, names in os.walk(top, followlinks=True):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            yield from (path for name in sorted(names) if (path := Path(parent, name)).is_file())


def _export_marker(job: Job) -> Path:
    return job.workspace.build / "exported.txt"

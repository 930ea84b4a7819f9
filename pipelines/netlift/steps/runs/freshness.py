"""Whether anything has changed since the warehouse was last published."""

import hashlib
from pathlib import Path

from netlift.steps.runs.job import Job

# What the later steps write, and the tables that are written anew when a file merely disappears.
_NOT_INPUTS = ("runs", "results/", "labels", "answers", "scored_reviews/", "files", "rejects")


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

"""Clearing away what killed and failed writers left. The caller holds the writer's lock."""

import shutil
from datetime import timedelta

from netlift.errors import NetliftError
from netlift.lake import Lake
from netlift.steps.runs.history import record_run, record_unrecorded_runs
from netlift.steps.runs.job import Job, load_run, run_folder, utc_now
from netlift.steps.runs.lock import interruption
from netlift.warehouse import build
from netlift.workspace import Workspace

# For this long, a scheduler's run may have workers that write parts without the lock.
_WORKING = timedelta(days=1)
# And for this long, its failed tasks can be tried again.
_RETRIED = timedelta(days=14)


def recover(job: Job) -> None:
    record_unrecorded_runs(job.workspace, job.lake)
    others = []
    for path in sorted(job.folder.parent.glob("*/run.json")):
        try:
            if path.parent != job.folder:
                others.append(load_run(job.workspace, path.parent.name))
        except NetliftError:
            shutil.rmtree(path.parent)
    for run in others:
        if not run.request.scheduled:
            # It held the lock from start to end, so it is dead.
            record_run(job, run.step, NetliftError("The run was killed, or its machine went down."), run=run)
        if not run.request.scheduled or utc_now() - run.started_at > _RETRIED:
            shutil.rmtree(run_folder(job.workspace, run.run_id))
    # Clearing would waste the work of a scheduler's shards.
    is_busy = any(run.request.scheduled and utc_now() - run.started_at < _WORKING for run in others)
    if (marker := interruption(job.workspace)).exists() and not is_busy:
        clear_leftovers(job.workspace, job.lake)
        marker.unlink()


def clear_leftovers(workspace: Workspace, lake: Lake) -> None:
    build.clear_scratch(workspace)
    shutil.rmtree(workspace.build / "spill", ignore_errors=True)
    for path in workspace.build.glob("staged.duckdb*"):
        path.unlink()
    lake.sweep()

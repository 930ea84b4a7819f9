"""Running steps: one for a scheduler's task, all for a date, or all for many dates."""

import logging
import secrets
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from importlib import import_module
from pathlib import Path
from typing import Literal

from netlift.config import load_config
from netlift.errors import NetliftError, UsageError
from netlift.lake import s3
from netlift.steps.runs.job import Job, Progress, Run, load_run, no_progress, save_run, utc_now
from netlift.steps.runs.lock import one_line_if_full, writer_lock
from netlift.workspace import Workspace

log = logging.getLogger(__name__)

Window = int | Literal["all"] | None

# Each step's module. It is imported when the step runs, so that a DAG file parses quickly.
# The splits that a scheduler puts before some steps are in `sharding`.
_MODULES = {
    "land": "intake",
    "label": "deriving",
    "transform": "deriving",
    "gate_tables": "judging",
    "alert": "judging",
    "estimate": "judging",
    "gate_results": "judging",
    "publish": "publishing",
    "export": "publishing",
    "publish_provisional": "publishing",
    "publish_backfill": "publishing",
}
NAMES = tuple(name for name in _MODULES if not name.startswith("publish_"))
_INTRADAY = (*NAMES[: NAMES.index("alert") + 1], "publish_provisional")


def begin(
    workspace: Workspace,
    paths: Sequence[Path | str] = (),
    as_of: date | None = None,
    window: Window = None,
    *,
    full_refresh: bool = False,
) -> str:
    """Opens a run for `perform`, and returns its id."""
    record = open_job(workspace, paths, as_of, window, no_progress).run
    record.stepwise, record.full_refresh = True, full_refresh
    save_run(workspace, record)
    return record.run_id


def intraday(workspace: Workspace, paths: Sequence[Path | str] = ()) -> Run:
    """One batch: lands what is new, checks the alerts, and publishes with no new estimate."""
    return _complete(open_job(workspace, paths, None, "all", no_progress, provisional=True))


def perform(name: str, workspace: Workspace, run_id: str) -> None:
    """Does one step of a run. It is safe to repeat."""
    with writer_lock(workspace, f"step {name} of run {run_id}"):
        job = Job(workspace, load_config(workspace), load_run(workspace, run_id))
        perform_step(name, job)
        if name == NAMES[-1]:
            shutil.rmtree(job.folder)
        else:
            save_run(workspace, job.run)


def run(
    workspace: Workspace,
    paths: Sequence[Path | str] = (),
    as_of: date | None = None,
    window: Window = None,
    progress: Progress = no_progress,
    *,
    public: bool = False,
    full_refresh: bool = False,
) -> Run:
    """The whole pipeline. The date defaults to the newest session's, and the window to the settings'."""
    job = open_job(workspace, paths, as_of, window, progress)
    job.run.public, job.run.full_refresh = public, full_refresh
    return _complete(job)


def backfill(
    workspace: Workspace,
    first: date,
    last: date,
    paths: Sequence[Path | str] = (),
    window: Window = None,
    progress: Progress = no_progress,
) -> list[Run]:
    """Recomputes each date, both ends included. Dates whose window holds no session are skipped."""
    from netlift.steps import backfilling

    return backfilling.backfill(workspace, first, last, paths, window, progress)


def open_job(
    workspace: Workspace,
    paths: Sequence[Path | str],
    as_of: date | None,
    window: Window,
    progress: Progress,
    *,
    provisional: bool = False,
) -> Job:
    if as_of:
        refuse_future(as_of)
    config = load_config(workspace)
    window = window or config.window
    workspace.create()
    now = utc_now()
    record = Run(
        run_id=f"{now:%Y%m%dT%H%M%S}-{secrets.token_hex(3)}",
        started_at=now,
        paths=tuple(s3.absolute(path) for path in paths),
        as_of=as_of,
        window_days=None if window == "all" else window,
        dated=as_of is not None,
        provisional=provisional,
    )
    return Job(workspace, config, record, progress)


def refuse_future(day: date) -> None:
    # A future date would stay the newest, and hide every run until then.
    if day > utc_now().date():
        raise UsageError(f"{day} is in the future. Give a date up to {utc_now():%Y-%m-%d} (UTC).")


@contextmanager
def holding(job: Job) -> Iterator[None]:
    """Holds the lock for a run that one process does. A folder that outlives it is a killed run's."""
    with writer_lock(job.workspace, f"run {job.run.run_id}"):
        try:
            save_run(job.workspace, job.run)
            yield
        finally:
            shutil.rmtree(job.folder, ignore_errors=True)


def _complete(job: Job) -> Run:
    with holding(job):
        for name in _INTRADAY if job.run.provisional else NAMES:
            perform_step(name, job)
    return job.run


def perform_step(name: str, job: Job) -> None:
    """The caller holds the lock."""
    job.progress(name, 0, None)
    started = time.perf_counter()
    try:
        with one_line_if_full(job.workspace):
            job.run.step = name
            save_run(job.workspace, job.run)
            if f"{name}_shards" in job.run.counts:
                import_module("netlift.steps.sharding").gather(job, name)
            # With nothing new, a source may still have gone quiet, or a delivery be due.
            if not job.run.idle or name in ("land", "alert"):
                module = import_module(f"netlift.steps.{_MODULES.get(name, 'sharding')}")
                step: Callable[[Job], None] = getattr(module, name)
                step(job)
    except UsageError:
        raise
    except Exception as error:
        _record_failure(name, job, error)
        raise
    job.run.seconds[name] = round(time.perf_counter() - started, 3)
    job.progress(name, 1, 1)


def _record_failure(name: str, job: Job, error: Exception) -> None:
    from netlift.steps.runs.history import record_run

    try:
        record_run(job, name, error)
    except (OSError, NetliftError):
        # What broke the step, a full disk for one, can break this too. The first fault is the one to show.
        log.debug("The failure could not be recorded.", exc_info=True)

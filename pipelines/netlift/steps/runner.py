"""Running steps: all of a run's in one process, or one for each of a scheduler's tasks."""

import logging
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import duckdb

from netlift.config import load_config
from netlift.errors import NetliftError, UsageError
from netlift.lake.integrity import find_damage, refuse
from netlift.steps.runs.history import noting_full_disk, record_run
from netlift.steps.runs.job import (
    Job,
    Progress,
    Request,
    Run,
    WindowDays,
    load_run,
    no_progress,
    open_job,
    save_run,
)
from netlift.steps.runs.lock import one_line_if_full, writer_lock
from netlift.steps.shards.coordination import Ticket
from netlift.steps.table import INTRADAY, NIGHTLY, Step, find_shards, find_step
from netlift.workspace import Workspace

log = logging.getLogger(__name__)


def run(
    workspace: Workspace,
    paths: Sequence[Path | str] = (),
    as_of: date | None = None,
    window: WindowDays = None,
    progress: Progress = no_progress,
    *,
    public: bool = False,
    full_refresh: bool = False,
    confirm_expiry: bool = False,
) -> Run:
    """The whole pipeline. The date defaults to the newest session's, and the window to the settings'."""
    request = Request(public=public, full_refresh=full_refresh, confirm_expiry=confirm_expiry)
    return _run_all(open_job(workspace, request, paths, as_of, window, progress), NIGHTLY)


def intraday(workspace: Workspace, paths: Sequence[Path | str] = ()) -> Run:
    """One batch: lands what is new, checks the alerts, and publishes with no new estimate."""
    return _run_all(open_job(workspace, Request(provisional=True), paths, window="all"), INTRADAY)


def begin(
    workspace: Workspace,
    paths: Sequence[Path | str] = (),
    as_of: date | None = None,
    window: WindowDays = None,
    *,
    full_refresh: bool = False,
) -> str:
    """Opens a run for `perform`, and returns its id."""
    record = open_job(workspace, Request(scheduled=True, full_refresh=full_refresh), paths, as_of, window).run
    with noting_full_disk(workspace, record.run_id, lambda: "begin"), one_line_if_full(workspace):
        save_run(workspace, record)
    return record.run_id


def perform(name: str, workspace: Workspace, run_id: str) -> str:
    """Does one step of a run, and says what it did. It is safe to repeat."""
    step = find_step(name)
    with _resumed(workspace, run_id, name) as job:
        run_step(step, job)
        summary = step.summarize(job)
        if step is NIGHTLY[-1]:
            shutil.rmtree(job.folder)
        else:
            save_run(workspace, job.run)
    return summary


def split(name: str, workspace: Workspace, run_id: str) -> list[Ticket]:
    """Divides a step of SHARDED among workers. There are no tickets if it is too small for that."""
    shards = find_shards(name)
    with _resumed(workspace, run_id, f"split_{name}") as job:
        with _recorded(job, f"split_{name}"):
            tickets = shards.split(job, name)
        save_run(workspace, job.run)
    return tickets


def perform_shard(ticket: Ticket, workspace: Workspace) -> str:
    """Does one worker's task, and says what it did. It needs no lock, and is safe to repeat."""
    return find_shards(ticket["step"]).work(ticket, workspace)


@contextmanager
def locked(job: Job) -> Iterator[None]:
    """Holds the lock for a run that one process does. A folder that outlives it is a killed run's."""
    with (
        noting_full_disk(job.workspace, job.run.run_id, lambda: job.run.step),
        writer_lock(job.workspace, f"run {job.run.run_id}"),
    ):
        try:
            save_run(job.workspace, job.run)
            yield
        finally:
            job.checked = None
            shutil.rmtree(job.folder, ignore_errors=True)


def run_step(step: Step, job: Job) -> None:
    """The caller holds the lock."""
    with _recorded(job, step.name):
        if step.shards:
            step.shards.gather(job, step.name)
        if step.when_idle or not job.run.idle:
            step.run(job)


def _run_all(job: Job, steps: Sequence[Step]) -> Run:
    with locked(job):
        for step in steps:
            run_step(step, job)
    return job.run


@contextmanager
def _resumed(workspace: Workspace, run_id: str, task: str) -> Iterator[Job]:
    with (
        noting_full_disk(workspace, run_id, lambda: task),
        writer_lock(workspace, f"step {task} of run {run_id}"),
    ):
        yield Job(workspace, load_config(workspace), load_run(workspace, run_id))


@contextmanager
def _naming_damage(job: Job) -> Iterator[None]:
    """DuckDB reads the lake's files itself, and its errors do not say which one is at fault."""
    try:
        yield
    except duckdb.Error:
        refuse(job.lake, find_damage(job.lake, contents=True))
        raise


@contextmanager
def _recorded(job: Job, name: str) -> Iterator[None]:
    """Shows a step's progress, and records its time or its failure."""
    job.progress(name, 0, None)
    started = time.perf_counter()
    try:
        with _naming_damage(job), one_line_if_full(job.workspace):
            job.run.step = name
            save_run(job.workspace, job.run)
            yield
    except UsageError:
        raise
    except Exception as error:
        try:
            record_run(job, name, error)
        except (OSError, NetliftError):
            # What broke the step, such as a full disk, can break this too. The first fault is shown.
            log.debug("The failure could not be recorded.", exc_info=True)
        raise
    job.run.seconds[name] = round(time.perf_counter() - started, 3)
    job.progress(name, 1, 1)

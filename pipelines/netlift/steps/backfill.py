"""Recomputing a range of dates. The logs are landed, transformed and gated once for all of them."""

import copy
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import msgspec

from netlift.assembly.merge import session_dates
from netlift.config import load_config
from netlift.errors import EmptyWindowError, UsageError
from netlift.lake import Lake, open_lake
from netlift.lake.results import read_leaderboard
from netlift.privacy.retention import read_horizon
from netlift.steps import runner, transform
from netlift.steps.runs.freshness import digest_date
from netlift.steps.runs.job import (
    Job,
    Progress,
    Request,
    Run,
    WindowDays,
    days_of,
    no_progress,
    open_job,
    refuse_future,
)
from netlift.steps.table import PUBLISH_BACKFILL, RESULT_STEPS, TABLE_STEPS
from netlift.warehouse import build
from netlift.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PlannedDate:
    day: date
    has_sessions: bool
    is_published: bool
    # An interrupted backfill has done it.
    is_done: bool


def plan(workspace: Workspace, first: date, last: date, window: WindowDays) -> list[PlannedDate]:
    """What a backfill would do with the logs that have landed. Nothing is written."""
    days, lake = _days(first, last), open_lake(workspace)
    window_days = days_of(window, load_config(workspace))
    dates, done = _session_dates(workspace, lake), _read_done(workspace)
    return [
        PlannedDate(
            day,
            _has_sessions(dates, day, window_days),
            read_leaderboard(lake, day, window_days) is not None,
            f"{day}/{window_days}" in done,
        )
        for day in days
    ]


def backfill(
    workspace: Workspace,
    first: date,
    last: date,
    paths: Sequence[Path | str] = (),
    window: WindowDays = None,
    progress: Progress = no_progress,
) -> list[Run]:
    """Recomputes each date, both ends included. Dates whose window holds no session are skipped."""
    days = _days(first, last)
    progress("dates", 0, len(days))
    shared = open_job(workspace, Request(backfill_to=last), paths, last, "all", progress)
    window_days = days_of(window, shared.config)
    with runner.locked(shared):
        for step in TABLE_STEPS:
            runner.run_step(step, shared)
        checks = {path.name: path.read_bytes() for path in shared.folder.glob("checks-*")}
        dates = _session_dates(workspace, shared.lake)
    wanted = [day for day in days if _has_sessions(dates, day, window_days)]
    if not wanted:
        raise EmptyWindowError(f"No session falls in the window of any date from {first} to {last}.")
    if len(wanted) < len(days):
        log.warning("Skipped %d dates whose window holds no session.", len(days) - len(wanted))
    horizon = read_horizon(shared.lake)
    if horizon and (window_days is None or wanted[0] - timedelta(window_days - 1) < horizon):
        log.warning("Sessions that ended before %s have expired, and the new results lack them.", horizon)
    runs: list[Run] = []
    # The lock is freed between dates, so that a nightly run need not wait for them all.
    for count, day in enumerate(wanted, len(days) - len(wanted) + 1):
        job = _date_job(shared, day, window_days, is_first=not runs)
        with runner.locked(job):
            for name, content in checks.items():
                (job.folder / name).write_bytes(content)
            if _compute(job):
                runs.append(job.run)
        progress("dates", count, len(days))
    with runner.locked(job := Job(workspace, shared.config, shared.run)):
        runner.run_step(PUBLISH_BACKFILL, job)
        _record(workspace).unlink(missing_ok=True)
    if len(runs) < len(wanted):
        log.warning("Kept %d dates that an interrupted backfill had done.", len(wanted) - len(runs))
    return runs


def _date_job(shared: Job, day: date, window_days: int | None, *, is_first: bool) -> Job:
    """The first date's run accounts for the shared steps."""
    own = open_job(shared.workspace, shared.run.request).run
    run = msgspec.structs.replace(
        shared.run,
        run_id=own.run_id,
        started_at=shared.run.started_at if is_first else own.started_at,
        as_of=day,
        window_days=window_days,
        state=copy.deepcopy(shared.run.state),
        counts={name: n for name, n in shared.run.counts.items() if is_first or name == "llm_failed"},
        seconds=dict(shared.run.seconds) if is_first else {},
    )
    return Job(shared.workspace, shared.config, run, shared.progress)


def _compute(job: Job) -> bool:
    """False if an interrupted backfill has done the date, from the same inputs."""
    transform.version(job)
    done, key = _read_done(job.workspace), f"{job.as_of}/{job.run.window_days}"
    if key in done and done[key] == digest_date(job):
        return False
    for step in RESULT_STEPS:
        runner.run_step(step, job)
    partial = _record(job.workspace).with_suffix(".partial")
    partial.write_bytes(msgspec.json.encode(done | {key: digest_date(job)}))
    partial.replace(_record(job.workspace))
    return True


def _days(first: date, last: date) -> list[date]:
    if first > last:
        raise UsageError(f"The first date, {first}, is after the last, {last}. Swap them.")
    refuse_future(last)
    return [first + timedelta(day) for day in range((last - first).days + 1)]


def _session_dates(workspace: Workspace, lake: Lake) -> set[date | None]:
    with build.connect(workspace, ":memory:") as database:
        return session_dates(database, lake)


def _has_sessions(dates: Iterable[date | None], day: date, window_days: int | None) -> bool:
    ages = (0 if started is None else (day - started).days for started in dates)
    return any(age >= 0 and (window_days is None or age < window_days) for age in ages)


def _record(workspace: Workspace) -> Path:
    return workspace.build / "backfill.json"


def _read_done(workspace: Workspace) -> dict[str, str]:
    """The digest of each date and window that an unfinished backfill has done."""
    path = _record(workspace)
    return msgspec.json.decode(path.read_bytes(), type=dict[str, str]) if path.exists() else {}

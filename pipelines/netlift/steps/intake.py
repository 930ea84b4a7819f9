"""What surrounds landing: tidying the workspace and the lake, and telling whether anything is new."""

import hashlib
import logging
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import polars as pl

from netlift.assembly.merge import open_fragments
from netlift.errors import EmptyWindowError, UsageError
from netlift.lake.compaction import compact
from netlift.landing.ledger import read_files
from netlift.privacy import retention
from netlift.privacy.pseudonyms import load_pseudonyms
from netlift.sdk import spool
from netlift.steps import alerting, deriving, landing
from netlift.steps.runs import recovery
from netlift.steps.runs.job import Job, utc_now
from netlift.warehouse import build

log = logging.getLogger(__name__)

# What the later steps write, and accounts that are written anew when a file merely goes.
_NO_NEWS = ("runs", "results/", "labels", "files", "rejects")


def land(job: Job) -> None:
    recovery.recover(job)
    try:
        landing.land(job)
    except EmptyWindowError:
        _tidy(job)
        if not job.config.privacy.keep_text:
            deriving.label(job)
        alerting.window_empty(job)
        raise
    except UsageError as error:
        # A watcher may start before the first log is written.
        if not job.run.provisional or job.run.paths or job.lake.parts("files"):
            raise
        log.warning("%s", error)
    _tidy(job)
    job.run.inputs = _digest(job)
    if job.run.provisional:
        marker = _marker(job)
        is_published = job.workspace.warehouse.exists() and marker.exists() and not alerting.is_blocked(job)
        job.run.idle = not job.lake.parts("files") or (is_published and marker.read_text() == job.run.inputs)


def _tidy(job: Job) -> None:
    _remove_recorded(job)
    if days := job.config.retention.days:
        retention.advance_horizon(job.lake, utc_now().date() - timedelta(days))
    if horizon := retention.read_horizon(job.lake):
        with build.connect(job.workspace, ":memory:") as database:
            open_fragments(database, job.lake)
            pseudonyms = load_pseudonyms(job.workspace, job.lake)
            job.run.counts["sessions_expired"] = retention.expire(database, job.lake, pseudonyms, horizon)
    compact(job.lake)


def remember_published(job: Job) -> None:
    _marker(job).write_text(job.run.inputs)


def _marker(job: Job) -> Path:
    return job.workspace.build / "published.txt"


def _digest(job: Job) -> str:
    digest = hashlib.sha256(str(sum(part.rows for part in job.lake.parts("rejects"))).encode())
    for part in job.lake.parts():
        if not part.table.startswith(_NO_NEWS):
            digest.update(part.path.encode())
    for path in (job.workspace.settings, *sorted(job.workspace.seeds.glob("*"))):
        if path.is_file():
            digest.update(f"{path.name}:{path.stat().st_mtime_ns}".encode())
    return digest.hexdigest()


def _remove_recorded(job: Job) -> None:
    home = job.workspace.root
    if not job.run.provisional:
        with suppress(OSError):
            spool.remove_old_counters(home)
    if not (paths := spool.spooled(home)):
        return
    whole = read_files(job.lake).filter(pl.col("status") == "read", pl.col("rejected") == 0)
    stamps = {file.rpartition("/")[2]: stamp for file, stamp in whole.select("file", "stamp").rows()}

    def is_landed(path: Path) -> bool:
        # Writers hold the lock until a line is whole. One that is pending now was torn by a crash.
        status = path.stat()
        return status.st_size == 0 or f"{status.st_size}:{status.st_mtime_ns}" in stamps.get(path.name, "")

    for path in paths:
        try:
            spool.remove_if(path, is_landed)
        except OSError as error:
            log.warning("Cannot remove the Recorder's file %s: %s.", path.name, error.strerror)

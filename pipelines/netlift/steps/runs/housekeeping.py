"""After landing: expiring old sessions, compacting the lake, and deleting the Recorder's landed files."""

import logging
from contextlib import suppress
from pathlib import Path

import polars as pl

from netlift.lake.compaction import compact
from netlift.landing.ledger import read_files
from netlift.sdk import spool
from netlift.steps.runs import expiry
from netlift.steps.runs.job import Job

log = logging.getLogger(__name__)


def tidy(job: Job) -> None:
    _remove_recorded(job)
    expiry.run(job)
    compact(job.lake)


def _remove_recorded(job: Job) -> None:
    home = job.workspace.root
    if not job.run.request.provisional:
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

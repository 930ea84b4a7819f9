"""One writer at a time. The system frees the lock when its holder dies."""

import errno
import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from netlift.errors import FullDiskError
from netlift.workspace import Workspace

log = logging.getLogger(__name__)

_FULL = tuple(os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))


@contextmanager
def writer_lock(workspace: Workspace, purpose: str) -> Iterator[None]:
    lock = FileLock(workspace.build / "writer.lock")
    holder = workspace.build / "writer.txt"
    try:
        lock.acquire(timeout=1)
    except Timeout:
        name = ""
        with suppress(FileNotFoundError):
            name = holder.read_text()
        log.warning("Waiting for %s to finish.", name or "another writer")
        lock.acquire()
    try:
        with suppress(FileNotFoundError):
            holder.replace(interruption(workspace))
        with one_line_if_full(workspace):
            holder.write_text(f"{purpose} (process {os.getpid()} on {socket.gethostname()})")
            yield
        holder.unlink()
    finally:
        lock.release()


@contextmanager
def one_line_if_full(workspace: Workspace) -> Iterator[None]:
    """Python, DuckDB, Polars and dbt each wrap the system's words in an error of their own."""
    try:
        yield
    except Exception as error:
        cause = next((words for words in _FULL if words in str(error)), None)
        if cause is None or isinstance(error, FullDiskError):
            raise
        raise FullDiskError(
            f"Cannot write in {workspace.root}: {cause}. Make room and run again. What was published stays."
        ) from error


def interruption(workspace: Workspace) -> Path:
    """A file that exists from a writer's failure until its leftovers are cleared away."""
    return workspace.build / "interrupted.txt"

"""The Recorder's files, and the locking protocol between its writers and the pipeline.

A writer appends whole lines while it holds a file's lock. The pipeline removes a file only while it holds
that lock, and only if it has landed every byte. A writer that finds its file gone starts another.
"""

import hashlib
import json
import os
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

if sys.platform != "win32":
    import fcntl

_PATTERN = "netlift-" + "[a-p]" * 16 + ".jsonl"
# A file that has grown is read again, so none is left to grow for long.
_MAX_BYTES = 16 << 20
_COUNTER_SECONDS = 30 * 86_400


class Spool:
    """One process's writer. The caller keeps its threads from appending at once."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._current: tuple[int, Path] | None = None

    def append(self, line: bytes) -> None:
        while True:
            pid, path = self._current or (None, None)
            if path is None or pid != os.getpid():
                path = self._start()
            try:
                descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
            except FileNotFoundError:
                self._current = None
                continue
            try:
                if self._write(descriptor, line):
                    return
            finally:
                _release(descriptor)
            self._current = None

    def take_turn(self, session_id: str) -> int:
        """The session's next turn number, over all processes. A sparse file's length keeps the count."""
        folder = _counters(self._home)
        self._make(folder)
        name = hashlib.sha256(session_id.encode(errors="replace")).hexdigest()[:32]
        descriptor = os.open(folder / name, os.O_WRONLY | os.O_CREAT, 0o660)
        try:
            if sys.platform != "win32":
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            number = os.fstat(descriptor).st_size + 1
            os.ftruncate(descriptor, number)
            return number
        finally:
            _release(descriptor)

    def _make(self, folder: Path) -> None:
        """A Recorder may be the first to use a workspace, and a new one is closed to other accounts."""
        for closed in (self._home, folder.parent):
            closed.mkdir(0o700, parents=True, exist_ok=True)
        folder.mkdir(exist_ok=True)

    def _start(self) -> Path:
        # Letters only: redaction might take digits for a phone number, and the ledger would lose the name.
        name = "".join(chr(ord("a") + byte % 16) for byte in os.urandom(16))
        path = _folder(self._home) / f"netlift-{name}.jsonl"
        self._make(path.parent)
        # The text is not redacted yet, so other accounts may not read it.
        path.touch(mode=0o660)
        self._current = os.getpid(), path
        return path

    def _write(self, descriptor: int, line: bytes) -> bool:
        if sys.platform != "win32":
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                # The application never waits for the pipeline: it takes a new file.
                return False
        status = os.fstat(descriptor)
        if status.st_nlink == 0 or status.st_size > _MAX_BYTES:
            return False
        if os.write(descriptor, line) < len(line):
            os.ftruncate(descriptor, status.st_size)
            raise OSError("the disk is full")
        return True


def spooled(home: Path) -> list[Path]:
    """The files that Recorders wrote, and no others."""
    return sorted(path for path in _folder(home).glob(_PATTERN) if not path.is_symlink())


def remove_if(path: Path, is_landed: Callable[[Path], bool]) -> bool:
    """Checks and removes under the file's lock, so that no line can arrive between the two."""
    descriptor = os.open(path, os.O_RDWR)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if landed := is_landed(path):
            path.unlink()
        return landed
    except BlockingIOError:
        return False
    finally:
        _release(descriptor)


def read_sessions(home: Path) -> set[tuple[str, str | None]]:
    """The session's and the user's id of each line that waits in the Recorders' files."""
    return {ids for path in spooled(home) for ids in map(_ids, _whole_lines(path)) if ids}


def drop_sessions(home: Path, is_dropped: Callable[[str], bool]) -> None:
    """Removes each file that holds such a session, once its other lines are in a new file."""
    is_dropped, spool = cache(is_dropped), Spool(home)

    def goes(line: bytes) -> bool:
        return (ids := _ids(line)) is not None and is_dropped(ids[0])

    def move_others(path: Path) -> bool:
        if kept := [line for line in _whole_lines(path) if not goes(line)]:
            spool.append(b"".join(kept))
        return True

    for path in spooled(home):
        if any(map(goes, _whole_lines(path))):
            # A writer holds the lock for one line at a time.
            while not remove_if(path, move_others):
                time.sleep(0.01)


def _whole_lines(path: Path) -> list[bytes]:
    return [line + b"\n" for line in path.read_bytes().split(b"\n")[:-1]]


def _ids(line: bytes) -> tuple[str, str | None] | None:
    try:
        record = json.loads(line)
        session = "/".join(str(part) for part in (record.get("namespace"), record["session_id"]) if part)
    except (ValueError, KeyError, AttributeError):
        return None
    return session, None if record.get("user_id") is None else str(record["user_id"])


def remove_old_counters(home: Path) -> None:
    for path in _counters(home).glob("*"):
        if time.time() - path.stat().st_mtime > _COUNTER_SECONDS:
            path.unlink()


def _release(descriptor: int) -> None:
    # A child that was forked meanwhile shares the lock, and closing alone would leave it held.
    if sys.platform != "win32":
        fcntl.flock(descriptor, fcntl.LOCK_UN)
    os.close(descriptor)


def _folder(home: Path) -> Path:
    return home / "inbox" / "recorder"


def _counters(home: Path) -> Path:
    return home / "build" / "turns"

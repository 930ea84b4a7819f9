"""Child processes that all end together."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil


class Processes:
    """Starts commands. On exit it ends them, and everything that they started, even if it is killed."""

    def __init__(self, folder: Path, environment: Mapping[str, str], grace_seconds: float = 10) -> None:
        self._folder = folder
        self._environment = environment
        self._grace_seconds = grace_seconds
        self._running: list[subprocess.Popen[bytes]] = []

    def start(self, command: Sequence[str], log: Path, user: str | None = None) -> subprocess.Popen[bytes]:
        with log.open("wb") as output:
            # Airflow gives each task a process group of its own, so only a session holds them all.
            process = subprocess.Popen(
                command,
                cwd="/" if user else self._folder,
                user=user,
                group=user,
                extra_groups=[] if user else None,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        self._running.append(process)
        self._tell_watchdog()
        return process

    def release(self, process: subprocess.Popen[bytes]) -> None:
        """Ends a finished command's children, and forgets it, since its id may be reused."""
        _end(process.pid, self._grace_seconds)
        self._running.remove(process)
        self._tell_watchdog()

    def __enter__(self) -> Self:
        command = [sys.executable, "-m", __name__, str(self._grace_seconds)]
        self._watchdog = subprocess.Popen(command, stdin=subprocess.PIPE, text=True, start_new_session=True)
        return self

    def __exit__(self, *_: object) -> None:
        # The last goes first, so that an interrupted task can still tell the API server.
        for process in reversed(self._running[:]):
            self.release(process)
            process.wait()
        self._watchdog.communicate()

    def _tell_watchdog(self) -> None:
        with suppress(BrokenPipeError):
            print(*(process.pid for process in self._running), file=self._watchdog.stdin, flush=True)


def _watch(grace_seconds: float) -> None:
    """Each line of input lists the running sessions. The input ends when their parent does."""
    for session in reversed(["", *sys.stdin][-1].split()):
        _end(int(session), grace_seconds)


def _end(session: int, grace_seconds: float) -> None:
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for member in _members(session):
            with suppress(psutil.NoSuchProcess):
                end(member)
        deadline = time.monotonic() + grace_seconds
        while _members(session) and time.monotonic() < deadline:
            time.sleep(0.1)


def _members(session: int) -> list[psutil.Process]:
    members = []
    for candidate in psutil.process_iter():
        with suppress(OSError, psutil.Error):
            if os.getsid(candidate.pid) == session and candidate.status() != psutil.STATUS_ZOMBIE:
                members.append(candidate)
    return members


if __name__ == "__main__":
    _watch(float(sys.argv[1]))

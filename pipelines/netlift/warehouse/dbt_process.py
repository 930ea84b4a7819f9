"""dbt runs in a process of its own, so that it loads on another core and its memory can be given back."""

import atexit
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import msgspec

from netlift.errors import NetliftError


class Command(msgspec.Struct, frozen=True):
    project: str
    arguments: Sequence[str]
    variables: Mapping[str, str]


class Node(msgspec.Struct, frozen=True):
    """What dbt ran, such as a seed, a model or a test."""

    name: str
    kind: str
    file: str
    # dbt's message, if it failed.
    failure: str | None
    # The rest is a model's.
    relation: str | None = None
    code: str = ""
    description: str = ""
    # Each column's description.
    columns: dict[str, str] = {}
    has_hooks: bool = False


class Outcome(msgspec.Struct, frozen=True):
    success: bool
    # What stopped dbt before it ran a node.
    error: str
    nodes: list[Node]

    @property
    def failed(self) -> list[Node]:
        return [node for node in self.nodes if node.failure is not None]


class _Server:
    """`dbt_server`, which answers each line of its input with one line, in order."""

    def __init__(self) -> None:
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            # With -P, dbt does not take the current folder's `dbt_*.py` files for plugins.
            [sys.executable, "-P", "-m", "netlift.warehouse.dbt_server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            env=environment(),
        )
        self.unanswered = 0

    def send(self, command: Command) -> None:
        assert self.process.stdin
        self.process.stdin.write(msgspec.json.encode(command) + b"\n")
        self.process.stdin.flush()
        self.unanswered += 1

    def last_outcome(self) -> Outcome:
        assert self.process.stdout
        *_, line = [self.process.stdout.readline() for _ in range(self.unanswered)]
        self.unanswered = 0
        if not line.endswith(b"\n"):
            raise NetliftError(f"dbt's process ended early: {self._cause()}.")
        return msgspec.json.decode(line, type=Outcome)

    def end(self) -> None:
        with self.errors, self.process:
            self.process.kill()

    def _cause(self) -> str:
        if self.process.wait() < 0:
            return "it was killed, as when memory runs out. Run again"
        self.errors.seek(0)
        return self.errors.read().decode(errors="replace").strip().rpartition("\n")[2]


_running: list[_Server] = []
_one_at_a_time = threading.RLock()


def environment() -> dict[str, str]:
    """Without the variables meant for other dbt projects.

    DBT_FULL_REFRESH, for one, would replace all history with the sessions that changed.
    """
    return {name: value for name, value in os.environ.items() if not name.startswith("DBT_")}


def start() -> None:
    """Has dbt loaded in the background, unless it is."""
    with _one_at_a_time:
        if not _running or _running[0].process.poll() is not None:
            stop()
            _running.append(_Server())


@atexit.register
def stop() -> None:
    while _running:
        _running.pop().end()


def submit(project: Path, arguments: Sequence[str], variables: Mapping[str, str]) -> None:
    """Starts a command and does not wait for it."""
    with _one_at_a_time:
        start()
        _running[0].send(Command(str(project), arguments, variables))


def invoke(
    project: Path,
    arguments: Sequence[str],
    variables: Mapping[str, str],
    meanwhile: Callable[[], None] = lambda: None,
) -> Outcome:
    """Runs a command, which prints nothing and logs to a folder beside the project."""
    with _one_at_a_time:
        try:
            submit(project, arguments, variables)
            meanwhile()
            return _running[0].last_outcome()
        except BaseException:
            # It must not go on writing once the writer's lock is freed.
            stop()
            raise

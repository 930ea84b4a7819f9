"""One launch: the draw, the agent's process, and a row in the workspace's table of launches."""

import csv
import fcntl
import io
import json
import logging
import shutil
import signal
import subprocess
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from netlift.errors import UsageError
from netlift.launching.codex_rollouts import NewRollouts
from netlift.launching.commands import with_model
from netlift.sdk.router import Router
from netlift.workspace import Workspace

log = logging.getLogger(__name__)

_HEADINGS = ("session_id", "experiment", "arm", "unit", "split", "assigned_at")
_POLL_SECONDS = 2


def launch(workspace: Workspace, router: Router, command: Sequence[str]) -> int:
    """Runs the agent in this terminal, and returns its exit code."""
    session_id = str(uuid.uuid4())
    draw = router.assign(session_id)
    draw |= {
        "split": json.dumps(draw["split"]),
        "assigned_at": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    prepared = with_model(command, draw["arm"], session_id)
    if not shutil.which(command[0]):
        raise UsageError(f"There is no program named {command[0]}.")
    workspace.create()
    if prepared.session_id:
        _record(workspace.launches, draw, [session_id])
    rollouts = None if prepared.session_id else NewRollouts(draw["arm"])
    with subprocess.Popen(prepared.arguments) as agent, _passing_signals(agent):
        while rollouts:
            with suppress(subprocess.TimeoutExpired):
                agent.wait(_POLL_SECONDS)
            has_ended = agent.returncode is not None
            if _record(workspace.launches, draw, rollouts.candidates(has_ended=has_ended)):
                break
            if has_ended:
                # A draw with no session still counts, or quitting on a disliked model would go unseen.
                _record(workspace.launches, draw, [session_id])
                log.warning("Codex began no session in %s.", rollouts.folder)
                break
        code = agent.wait()
    return code if code >= 0 else 128 - code


def _record(table: Path, draw: dict[str, Any], session_ids: Iterable[str]) -> bool:
    """Gives the draw to the first of the sessions that has none. Several launches may run at once."""
    if not (session_ids := list(session_ids)):
        return False
    with table.open("a+", encoding="utf-8", newline="") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        stored = file.read()
        session_id = next((each for each in session_ids if f"\n{each}," not in stored), None)
        if session_id:
            rows = io.StringIO()
            writer = csv.DictWriter(rows, _HEADINGS, extrasaction="ignore", lineterminator="\n")
            if not stored:
                writer.writeheader()
            writer.writerow(draw | {"session_id": session_id})
            file.write("\n" * (stored[-1:] not in "\n") + rows.getvalue())
    return session_id is not None


def drop_launches(table: Path, is_dropped: Callable[[str], bool]) -> None:
    """Removes the rows of some sessions. It writes in place, since a launch may be waiting for the lock."""
    with suppress(FileNotFoundError), table.open("r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        lines = file.readlines()
        kept = [line for line in lines if not is_dropped(line.partition(b",")[0].decode(errors="replace"))]
        if kept != lines:
            file.seek(0)
            file.writelines(kept)
            file.truncate()


@contextmanager
def _passing_signals(agent: subprocess.Popen[bytes]) -> Iterator[None]:
    """The terminal sends Ctrl-C to the agent too, which takes it as an interruption and lives on."""
    before = {signal.SIGINT: signal.signal(signal.SIGINT, signal.SIG_IGN)}
    for each in (signal.SIGTERM, signal.SIGHUP):
        before[each] = signal.signal(each, lambda number, _: agent.send_signal(number))
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)

"""Writing an agent's sessions to a workspace's inbox."""

import atexit
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from netlift.sdk.guard import guarded
from netlift.sdk.session import Clock, Session, new_id
from netlift.sdk.spool import Spool

_MAX_OPEN_SESSIONS = 2_000


class Recorder:
    """Safe to share between threads, and to use in any number of processes. It never raises.

    Args:
        home: The workspace. By default NETLIFT_HOME, else ./netlift-home.
        clock: Gives the time of each event, for replays and tests.
    """

    def __init__(self, home: str | os.PathLike[str] | None = None, *, clock: Clock | None = None) -> None:
        self._clock = clock or (lambda: datetime.now(UTC))
        self._sessions: dict[tuple[str, str], Session] = {}
        self._spool: Spool | None = None
        self._locate(home)

    def session(self, session_id: object = None, user_id: object = None, **fields: Any) -> Session:
        """Starts a session, or continues the one with this id.

        `fields` are those of the native format, such as `assignment`, `model` and `task_type`.
        """
        found: list[Session] = []
        self._open(found, session_id, {"user_id": user_id, **fields})
        return found[0] if found else Session(None, self._clock, new_id())

    @guarded
    def close(self) -> None:
        """Flushes every session. This also happens when the process exits."""
        while self._sessions:
            self._sessions.popitem()[1].end()
        atexit.unregister(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @guarded
    def _locate(self, home: str | os.PathLike[str] | None) -> None:
        root = Path(home or os.environ.get("NETLIFT_HOME") or "netlift-home")
        self._spool = Spool(root.expanduser().resolve())

    @guarded
    def _open(self, found: list[Session], session_id: object, fields: dict[str, Any]) -> None:
        name = ("" if session_id is None else str(session_id).strip()) or new_id()
        key = str(fields.get("namespace")), name
        if not self._sessions:
            atexit.register(self.close)
        existing = self._sessions.pop(key, None)
        session = self._sessions[key] = existing or Session(self._spool, self._clock, name)
        found.append(session)
        if existing is None or any(value is not None for value in fields.values()):
            # Written at once: an arm that crashes before its first reply must still be counted.
            session.update(**fields)
        if len(self._sessions) > _MAX_OPEN_SESSIONS:
            self._sessions.pop(next(iter(self._sessions))).end()

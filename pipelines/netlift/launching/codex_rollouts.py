"""Finding the session that a launch of Codex began. Codex takes no id, so its new rollout must tell."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from netlift.readers.decoding.values import as_name, as_object, as_time

# A rollout is dated when Codex starts, though it may be written only at the first prompt.
_START_SECONDS = 60
_HEAD_LINES = 50


@dataclass(frozen=True)
class _Rollout:
    session_id: str
    folder: str | None
    started_at: int
    model: str | None


class NewRollouts:
    """The rollouts that appear from now on. Other sessions may begin meanwhile, so each is weighed."""

    def __init__(self, model: str) -> None:
        self.folder = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser() / "sessions"
        self._model = model
        self._latest_start = (time.time() + _START_SECONDS) * 1e6
        self._before = set(self.folder.rglob("*.jsonl"))

    def candidates(self, *, has_ended: bool) -> Iterator[str]:
        """The likeliest first. While Codex runs, its folder, model and time must all agree.

        Once it has ended, two are enough: `--cd` moves it, a user may switch models, and a login takes time.
        """
        weighed = []
        for path in set(self.folder.rglob("*.jsonl")) - self._before:
            if rollout := _read_head(path):
                is_here = rollout.folder is not None and Path(rollout.folder).resolve() == Path.cwd()
                agreeing = (
                    is_here + (rollout.model == self._model) + (rollout.started_at <= self._latest_start)
                )
                if agreeing >= 3 - has_ended:
                    weighed.append((-agreeing, rollout.started_at, rollout.session_id))
        return (session_id for _, _, session_id in sorted(weighed))


def _read_head(path: Path) -> _Rollout | None:
    """None for a sub-agent's rollout, or one whose header is not yet written."""
    payloads: dict[str | None, dict[str, object]] = {}
    with suppress(OSError, ValueError, RecursionError), path.open("rb") as file:
        for line in map(as_object, map(json.loads, islice(file, _HEAD_LINES))):
            payload = {"timestamp": line.get("timestamp")} | as_object(line.get("payload"))
            payloads.setdefault(as_name(line.get("type")), payload)
    header = payloads.get("session_meta", {})
    if not (session_id := as_name(header.get("id"))) or "subagent" in as_object(header.get("source")):
        return None
    model = as_name(payloads.get("turn_context", {}).get("model"))
    return _Rollout(session_id, as_name(header.get("cwd")), as_time(header.get("timestamp")) or 0, model)

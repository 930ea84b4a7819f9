"""One session's turns, written as native records that continue each other."""

import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from netlift.parsing.booleans import parse_outcome
from netlift.sdk.guard import guarded
from netlift.sdk.spool import Spool

Clock = Callable[[], datetime]

_MAX_CHARACTERS = 100_000
_MAX_UNWRITTEN = 100
_BUTTONS = {
    **dict.fromkeys(("up", "true", "1", "+1", "thumbs_up", "like", "good", "positive", "👍"), "up"),
    **dict.fromkeys(("down", "false", "0", "-1", "thumbs_down", "dislike", "bad", "negative", "👎"), "down"),
}


class Session:
    """What `Recorder.session` returns. No method raises. As a context manager, it ends by itself."""

    def __init__(self, spool: Spool | None, clock: Clock, session_id: str) -> None:
        self.id = session_id
        self._spool, self._clock = spool, clock
        self._header: dict[str, Any] = {"session_id": session_id}
        self._turn: dict[str, Any] = {}
        self._number = 0
        self._updated_at = datetime.now(UTC)
        self._changed = False
        self._unwritten: list[bytes] = []

    @guarded
    def update(self, **fields: Any) -> None:
        """Sets fields of the native format, such as `model`, `features` or `cost_usd`."""
        if "started_at" not in self._header:
            self._header["started_at"] = self._now()
        if first_turn := fields.pop("first_turn", None):
            self._number = max(self._number, int(first_turn) - 1)
        self._header |= {name: _plain(value) for name, value in fields.items() if value is not None}
        self._touch()
        self._write()

    @guarded
    def user(self, text: object) -> None:
        """The user's message, which starts a turn."""
        if not self._holds_only_a_button():
            self._start_turn()
        self._current()["user_input"] = _text(text)
        self._write()

    @guarded
    def reply(self, text: object = "", *, model: str | None = None) -> None:
        """The agent's words. Several replies in a turn are joined."""
        turn = self._current()
        turn["agent_output"] = _text("\n".join(filter(None, (turn.get("agent_output"), _text(text)))))
        if model:
            turn["model"] = str(model)
        self._write()

    @guarded
    def command(
        self, command: Any, exit_code: int | None = None, output: object = None, *, status: str | None = None
    ) -> None:
        """A shell command, or in place of all three arguments what `subprocess.run` returned."""
        if hasattr(command, "returncode"):
            output = "".join(_text(part) for part in (command.stdout, command.stderr))
            command, exit_code = command.args, command.returncode
        words = [_text(word) for word in command] if isinstance(command, list | tuple) else _text(command)
        code = None if exit_code is None else int(exit_code)
        result = {"return_code": code, "status": status, "output": _text(output)}
        self._act({"type": "shell_execution", "command": words, "result": result})

    @guarded
    def tool(
        self,
        name: str,
        arguments: Any = None,
        output: object = None,
        *,
        status: str = "ok",
        error: object = None,
    ) -> None:
        """Any other call. `status` is ok, failed, timeout, declined or cancelled; an `error` means failed."""
        failed = bool(error) and status == "ok"
        text = "\n".join(_text(part) for part in (output, error) if part is not None)
        result = {"status": "failed" if failed else str(status), "output": text}
        self._act({"type": "tool_call", "name": str(name), "arguments": _plain(arguments), "result": result})

    @guarded
    def feedback(self, button: object) -> None:
        """`up` or `down`, or True or False, on the last reply."""
        value = _BUTTONS[str(button).strip().lower()]
        # In the native format, a turn's button judges the reply before it.
        if not self._holds_only_a_button():
            self._start_turn()
        self._current()["feedback"] = value
        self._write()

    @guarded
    def outcome(self, success: object, **fields: Any) -> None:
        """Whether the task was done. It may come at any time, from any process."""
        parsed = parse_outcome(success)
        if parsed is None and success is not None:
            raise ValueError("the outcome must be true or false, or a word such as passed or failed")
        self.update(success=parsed, **fields)

    @guarded
    def end(self) -> None:
        """Writes the calls that no reply has followed."""
        self._write()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def _holds_only_a_button(self) -> bool:
        return "feedback" in self._turn and len(self._turn) == 3 and self._turn["user_input"] is None

    def _act(self, action: dict[str, Any]) -> None:
        self._current().setdefault("agent_actions", []).append({**action, "ts": self._now()})

    def _current(self) -> dict[str, Any]:
        if not self._turn:
            self._start_turn()
        self._touch()
        return self._turn

    def _start_turn(self) -> None:
        self._write()
        self._number += 1
        if self._spool:
            # If the shared counter cannot be read, this process's own count is used.
            with suppress(OSError):
                self._number = max(self._number, self._spool.take_turn(self.id))
        self._turn = {"ts": self._now(), "user_input": None}

    def _touch(self) -> None:
        # Of two copies of a turn the later wins, so no two may tie.
        self._updated_at = max(datetime.now(UTC), self._updated_at + timedelta(microseconds=1))
        self._changed = True

    def _now(self) -> str:
        return self._clock().astimezone(UTC).isoformat()

    @guarded
    def _write(self) -> None:
        if self._spool is None or self._header.get("consent") is False:
            return
        if self._changed:
            record = {**self._header, "updated_at": self._updated_at.isoformat(), "turns": []}
            if self._turn:
                record |= {"first_turn": self._number, "turns": [self._turn]}
            self._changed = False
            # A line that could not be written is tried again with the next line.
            self._unwritten = [*self._unwritten[-_MAX_UNWRITTEN:], json.dumps(record).encode() + b"\n"]
        while self._unwritten:
            self._spool.append(self._unwritten[0])
            del self._unwritten[0]


def _text(value: object) -> str:
    """Long text keeps its head and tail, as it does in the lake."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else "" if value is None else str(value)
    half = _MAX_CHARACTERS // 2
    return text if len(text) <= _MAX_CHARACTERS else f"{text[: half - 1]}\n{text[-half:]}"


def _plain(value: Any, depth: int = 0) -> Any:
    """A copy that JSON can hold, safe from the caller's later changes and from unusual types."""
    if isinstance(value, float):
        return value if value - value == 0 else None
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, Mapping | list | tuple | set) and depth > 8:
        return "..."
    if isinstance(value, Mapping):
        return {str(key): _plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [_plain(item, depth + 1) for item in value]
    return value if isinstance(value, str) else _text(value)


def new_id() -> str:
    return os.urandom(12).hex()

"""Builds the events of an agent's log whose records each have a key and a time."""

from typing import Any, Literal

from msgspec.structs import force_setattr

from netlift.readers.conversation import calls, harness_text
from netlift.readers.conversation.results import CallResult, as_exit_code, exited
from netlift.readers.conversation.usage import Usage, with_usage
from netlift.records import MAIN_THREAD, Author, Call, Event, Mark, Message, Session


class Timeline:
    """Takes records in order: `at` names one, and the events that follow belong to it."""

    def __init__(self, thread: str = MAIN_THREAD) -> None:
        self.events: list[Message | Call | Mark] = []
        self._thread = thread
        self._place: dict[str, Any] = {"rank": 0}
        # The calls that await a result, by id, with the key of the record that made them.
        self._waiting: dict[str | None, tuple[str, list[Call]]] = {}

    def at(self, key: str, ts: int | None, thread: str | None = None, *, global_key: bool = False) -> None:
        rank = max(self._place["rank"], ts or 0)
        thread = thread or self._thread
        self._place = {"key": key, "rank": rank, "ts": ts, "thread": thread, "global_key": global_key}

    def prompt(self, text: str | None, attachments: int = 0) -> None:
        """A message in the user's role, which the log does not mark as the harness's."""
        words = harness_text.typed_text(text or "")
        if words or attachments:
            author: Author = "human" if self._place["thread"] == MAIN_THREAD else "parent"
            self._message(author=author, text=words or None, attachments=attachments)
        else:
            self.notice(harness_text.request_text(text or ""))

    def notice(self, request: str | None = None) -> None:
        """A message from the harness. It has text only if it passes on a request."""
        self._message(author="harness", text=request or None)

    def reply(self, text: str | None, model: str | None, used: Usage | None = None) -> Message:
        message = self._message(author="agent", text=text or None, model=model)
        self.events += with_usage(message, used)[1:]
        return message

    def _message(self, **fields: Any) -> Message:
        message = Message(**self._place, position=len(self.events), **fields)
        self.events.append(message)
        return message

    def mark(
        self, kind: Literal["button", "interruption", "api_error"], text: str | None = None,
        value: str | None = None,
    ) -> None:  # fmt: skip
        mark = Mark(**self._place, position=len(self.events), mark=kind, text=text or None, value=value)
        self.events.append(mark)

    def call(self, tool: str | None, arguments: Any, model: str | None, call_id: str | None = None) -> Call:
        place = self._place
        call = calls.new_call(
            tool or "unknown", arguments, place["key"], place["rank"], len(self.events), place["ts"], model,
            place["thread"],
        )  # fmt: skip
        amend(call, global_key=place["global_key"])
        self.events.append(call)
        # An id can come again, and a call of an earlier record that had no result gets none now.
        if call_id not in self._waiting or self._waiting[call_id][0] != place["key"]:
            self._waiting[call_id] = place["key"], []
        self._waiting[call_id][1].append(call)
        return call

    def waiting(self, call_id: str | None) -> Call | None:
        """The call that the next result with this id answers."""
        return next(iter(self._waiting[call_id][1]), None) if call_id in self._waiting else None

    def take(self, call_id: str | None) -> Call | None:
        return self._waiting[call_id][1].pop(0) if self.waiting(call_id) else None

    def session(self, session_id: str, source_format: str, line: int, **facts: Any) -> Session:
        # A sub-agent's file, without its parent's, cannot show what the person did.
        attended = self._thread == MAIN_THREAD
        usual: dict[str, Any] = {
            "components": {"harness": source_format},
            # Most of these agents rewrite their logs, and the latest copy of a record is the right one.
            "updated_at": (self._place["rank"] or None) if attended else None,
            "shows_feedback": attended,
            "shows_interruptions": attended,
            "shows_calls": True,
        }
        return Session(
            session_id=session_id, source_format=source_format, events=tuple(self.events), line=line,
            **(usual | facts),
        )  # fmt: skip


def amend(event: Event, **facts: Any) -> None:
    """Adds in place what a later record tells of an event."""
    for name, value in facts.items():
        force_setattr(event, name, value)


def set_exit(call: Call, output: str | None, code: Any) -> None:
    """Gives a command the result that its exit code implies, which is unknown if there is no code."""
    stated = as_exit_code(code)
    calls.give_result(call, CallResult(output) if stated is None else exited(output, stated))

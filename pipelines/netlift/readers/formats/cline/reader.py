"""Cline and Roo Code. The extensions write `ui_messages.json`, and Cline's newer core `*.messages.json`."""

from collections.abc import Iterator, Set

from netlift.readers.decoding.log import Format, Log
from netlift.readers.formats.cline import core_messages, ui_messages
from netlift.records import Session

NAME = "cline"


def _claims_task(keys: Set[str]) -> bool:
    return {"ts", "type"} <= keys and ("say" in keys or "ask" in keys)


def _claims_session(keys: Set[str]) -> bool:
    return {"version", "sessionId", "messages", "agent"} <= keys


def _read_compacted(log: Log) -> Iterator[Session]:
    """A shortened copy of a session's messages, which would otherwise pass for a message list."""
    for _ in log.records(dict[str, object]):
        log.ignore("copied")
    yield from ()


FORMATS = (
    Format(NAME, _claims_task, lambda log: ui_messages.read(log, NAME), order=25),
    Format(NAME, _claims_session, lambda log: core_messages.read(log, NAME), order=26),
    Format(NAME, lambda keys: {"source_message_count", "messages"} <= keys, _read_compacted, order=27),
)

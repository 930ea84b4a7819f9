"""Collects many sessions' events, with their long text clipped, into one frame."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import polars as pl
from msgspec.structs import astuple, force_setattr

from netlift.lake.tables import EVENTS
from netlift.landing.python_syntax import has_syntax_error
from netlift.privacy import truncation
from netlift.records import Call, Event, Mark, Message

# The authors of requests. A harness's message has text only if it passes one on.
REQUESTERS = ("human", "harness", "parent")

# Text up to this length is never truncated.
_SHORT = sum(truncation.TOOL_OUTPUT)
# What is kept of an event beside its fields. `owner` is the number of its session.
_ADDED = ("owner", "ordinal", "output_length", "syntax_error")
_SCHEMA = pl.Schema([*EVENTS.items(), ("owner", pl.UInt32())])


class EventRows:
    def __init__(self) -> None:
        # By kind of event: the values of one row after another. A column is then a slice, which is quick.
        self._values: defaultdict[type[Event], list[Any]] = defaultdict(list)
        self._sessions = 0

    def add(self, events: Sequence[Message | Call | Mark]) -> None:
        """Adds the next session's events. They are clipped in place, since copying them is too slow."""
        owner, by_kind = self._sessions, self._values
        for ordinal, event in enumerate(events):
            length = has_error = None
            if isinstance(event, Call):
                if event.content is not None or event.command:
                    has_error = has_syntax_error(event)
                if event.output is not None:
                    length = len(event.output)
                _clip_call(event)
            # A request is clipped once it has been measured.
            elif (
                (text := event.text)
                and len(text) > _SHORT
                and getattr(event, "author", None) not in REQUESTERS
            ):
                force_setattr(event, "text", truncation.clip(text, truncation.AGENT_TEXT))
            values = by_kind[type(event)]
            values += astuple(event)
            values += owner, ordinal, length, has_error
        self._sessions += 1

    def frame(self) -> pl.DataFrame:
        """The columns of `EVENTS` and `owner`, in the order of adding. What no event gives is NULL."""
        kinds = [_frame(kind, values) for kind, values in self._values.items()]
        given = [pl.concat(kinds, how="diagonal").sort("owner", "ordinal")] if kinds else []
        return pl.concat([pl.DataFrame(schema=_SCHEMA), *given], how="diagonal")


def _frame(kind: type[Event], values: list[Any]) -> pl.DataFrame:
    names = (*kind.__struct_fields__, *_ADDED)
    columns = []
    for place, name in enumerate(names):
        column = values[place :: len(names)]
        if name in _SCHEMA and (column[0] is not None or column.count(None) < len(column)):
            stored = pl.Int64 if _SCHEMA[name] == pl.Datetime else _SCHEMA[name]
            columns.append(pl.Series(name, column, stored, strict=False).cast(_SCHEMA[name]))
    return pl.DataFrame(columns).with_columns(kind=pl.lit(kind.__struct_config__.tag))


def _clip_call(call: Call) -> None:
    if call.output and len(call.output) > _SHORT:
        bound = truncation.SHELL_OUTPUT if call.is_shell else truncation.TOOL_OUTPUT
        force_setattr(call, "output", truncation.clip(call.output, bound))
    if call.command and len(call.command) > _SHORT:
        force_setattr(call, "command", truncation.clip(call.command, truncation.COMMAND))
    if call.arguments and len(call.arguments) > _SHORT:
        force_setattr(call, "arguments", truncation.clip(call.arguments, truncation.ARGUMENTS))
    if call.path and len(call.path) > _SHORT:
        force_setattr(call, "path", truncation.clip(call.path, truncation.ARGUMENTS))
    if call.content is not None:
        force_setattr(call, "content", None)

"""The one shape that OTLP spans, Langfuse observations and captured requests are given."""

from typing import Any, Literal

from msgspec import Struct

from netlift.readers.conversation.chat import Request, Result, Said, Usage


class Span(Struct, kw_only=True):
    """A model's call, a tool's run, an agent's work around those, or something else with facts on it."""

    trace: str
    id: str
    line: int
    parent: str | None = None
    kind: Literal["model", "tool", "agent", "other"] = "other"
    start: int | None = None
    end: int | None = None
    # By their names in `Session`.
    facts: dict[str, Any] = {}
    model: str | None = None
    history: list[Said] = []
    reply: Said | None = None
    response_id: str | None = None
    usage: Usage | None = None
    tools: tuple[str, ...] = ()
    request: Request | None = None
    result: Result | None = None
    error: str | None = None
    # The convention gives a tool's span no call id, so calls are known by their name and arguments.
    anonymous_calls: bool = False

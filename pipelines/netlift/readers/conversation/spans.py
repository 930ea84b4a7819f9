"""The common type of OTLP spans, Langfuse observations and captured requests."""

from typing import Any, Literal

from msgspec import Struct

from netlift.readers.conversation.chat import ChatMessage, ToolRequest, ToolResult, Usage


class Span(Struct, kw_only=True):
    """A model call, a tool run, an agent run around those, or another span with session attributes."""

    trace: str
    id: str
    line: int
    parent: str | None = None
    kind: Literal["model", "tool", "agent", "other"] = "other"
    start: int | None = None
    end: int | None = None
    # Session attributes, keyed by their names in `Session`.
    facts: dict[str, Any] = {}
    model: str | None = None
    history: list[ChatMessage] = []
    reply: ChatMessage | None = None
    response_id: str | None = None
    usage: Usage | None = None
    tools: tuple[str, ...] = ()
    request: ToolRequest | None = None
    result: ToolResult | None = None
    error: str | None = None
    # The convention gives a tool's span no call id, so calls are known by their name and arguments.
    anonymous_calls: bool = False

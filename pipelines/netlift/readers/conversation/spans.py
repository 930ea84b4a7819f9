"""The common type of OTLP spans, Langfuse observations and captured requests."""

from typing import Any, Literal

from msgspec import Struct

from netlift.readers.conversation.chat import ChatMessage
from netlift.readers.conversation.tool_parts import ToolRequest, ToolResult
from netlift.readers.conversation.usage import Usage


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
    # The response that the request goes on from, in place of repeating the history.
    previous_response: str | None = None
    # Ids under which a later file may hold more of the session.
    aliases: tuple[str, ...] = ()
    usage: Usage | None = None
    tools: tuple[str, ...] = ()
    request: ToolRequest | None = None
    result: ToolResult | None = None
    error: str | None = None
    # The convention gives a tool's span no call id, so calls are known by their name and arguments.
    anonymous_calls: bool = False
    # The nearest span around it that is not in this file, unless a tool's span lies between.
    outer: str | None = None

"""Captured calls to a model's API: a request with its response, read as a span."""

import re
from collections.abc import Iterator
from typing import Any

from netlift.parsing.fields import FieldError
from netlift.readers.conversation import chat, traces
from netlift.readers.conversation.spans import Span
from netlift.readers.conversation.tool_parts import text_of
from netlift.readers.conversation.usage import parse_usage
from netlift.readers.decoding import source_fields
from netlift.readers.decoding.log import Log
from netlift.readers.decoding.values import as_name, as_object, as_time, digest, first, parse_embedded_json
from netlift.records import Session

_CLIENT_SESSION = re.compile(r'(?:_session_|"session_id": ?")([0-9a-f-]{36})')
# A gateway's constant id would join every conversation into one.
_RESPONSE_ID = re.compile(r"resp[_-]")
# How many messages of a chain's earlier responses are put before a request.
_MAX_INHERITED = 1000


def capture(
    messages: list[Any], response: dict[str, Any], row: dict[str, Any], facts: dict[str, Any], line: int
) -> Span:
    """`row` has the fields of the record and of its request, with normalized names."""
    response = as_object(parse_embedded_json(response.get("body"))) or response
    history, reply = chat.history(messages), None if response.get("error") else chat.reply(response)
    previous = as_name(row.get("previousresponseid") or response.get("previous_response_id"))
    if not history and not previous:
        raise FieldError("holds no message with a role", "messages")
    asked = facts.pop("model", None)
    start = facts.pop("started_at", None) or as_time(first(response, "created", "created_at", "createTime"))
    client = as_name(as_object(row.get("metadata")).get("user_id"))
    if client and (session := _CLIENT_SESSION.search(client)):
        facts.setdefault("session_id", session[1])
        client = client.replace(session[1], "")
    if client:
        facts["user_id"] = client
    stored = row.get("conversation")
    if conversation := as_name(as_object(stored).get("id") or stored):
        facts.setdefault("session_id", conversation)
    is_named = "session_id" in facts
    if not is_named:
        facts["session_id"] = previous or _session_id([*history, *filter(None, [reply])], asked, row, facts)
    identity = digest(start, response.get("id"), len(history), history[-1:], reply)
    # OpenAI's Responses API can keep the history, and a later request then only names this response.
    response_id = as_name(response.get("id")) if "output" in response else None
    return Span(
        trace=identity if conversation else facts["session_id"],
        id=identity,
        line=line,
        kind="model",
        start=start,
        facts=facts,
        model=as_name(first(response, "model", "modelVersion", "model_version")) or asked,
        history=history,
        reply=reply,
        response_id=response_id,
        previous_response=previous,
        aliases=(response_id,) if response_id and not is_named and _RESPONSE_ID.match(response_id) else (),
        usage=parse_usage(
            first(response, "usage", "usageMetadata", "usage_metadata"), tier=response.get("service_tier")
        ),
        tools=chat.tool_names(row.get("tools")),
        error=text_of(response["error"]) if response.get("error") else None,
    )


def sessions(captures: list[Span], name: str, log: Log) -> Iterator[Session]:
    """Gives each request of a chain the history and the session of the response that it goes on from."""
    waiting: dict[str | None, list[Span]] = {}
    known = {span.response_id for span in captures}
    for span in captures:
        waiting.setdefault(span.previous_response if span.previous_response in known else None, []).append(
            span
        )
    ready = waiting.pop(None, [])
    while ready:
        earlier = ready.pop()
        for span in waiting.pop(earlier.response_id, ()):
            before = [*earlier.history, *filter(None, [earlier.reply])]
            span.history = [*before[-_MAX_INHERITED:], *span.history]
            if span.facts["session_id"] == span.previous_response:
                span.trace = span.facts["session_id"] = earlier.facts["session_id"]
            ready.append(span)
    return traces.sessions(captures, name, log)


def _session_id(
    messages: list[chat.ChatMessage], model: str | None, row: dict[str, Any], facts: dict[str, Any]
) -> str:
    """Every request of a conversation opens with the same prompt and the same first answer."""
    said = [each for each in messages if each.role != "system"]
    answer = next((each for each in said if each.role == "assistant"), chat.ChatMessage("assistant"))
    opening = digest([each.text for each in said[:1]], answer.text or None, [r.id for r in answer.requests])
    who = digest(opening, facts.get("user_id"))
    return source_fields.synthetic_id(model, facts.get("task_id"), as_name(row.get("trial")), who)

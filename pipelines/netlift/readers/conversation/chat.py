"""Parses the chat messages of OpenAI, Anthropic, Gemini, OpenTelemetry and frameworks into one type."""

import re
from typing import Any

from msgspec import Struct

from netlift.readers.conversation.harness_text import request_text, typed_text
from netlift.readers.conversation.tool_parts import (
    TEXTS,
    ToolRequest,
    ToolResult,
    error_flag,
    parse_request,
    parse_results,
    text_of,
    tool_parts,
)
from netlift.readers.decoding.values import (
    as_list,
    as_name,
    as_object,
    as_text,
    first,
    parse_embedded_json,
)

_ROLES = {
    "user": "user", "human": "user", "customer": "user",
    "assistant": "assistant", "ai": "assistant", "model": "assistant", "gpt": "assistant", "bot": "assistant",
    "agent": "assistant", "tool": "tool", "function": "tool", "system": "system", "developer": "system",
}  # fmt: skip
# A list of parts that a tracer printed as JSON.
_PRINTED_PARTS = re.compile(r'\[\{.{0,200}?"type": ?"tool[_-](result|use|call)"')
_MEDIA = re.compile(r"image|document|file|audio|blob|uri")
# Some instrumentations print the whole history as one text.
_SPEAKER = re.compile(r"(?:\A|\n)(system|developer|user|assistant|tool): ")
_HISTORIES = ("messages", "contents", "input", "prompt", "new_message")
_REPLIES = ("choices", "candidates", "output", "message", "messages")


class ChatMessage(Struct, gc=False):
    """One message. `role` is user, assistant, tool or system."""

    role: str
    text: str | None = None
    requests: tuple[ToolRequest, ...] = ()
    results: tuple[ToolResult, ...] = ()
    attachments: int = 0
    # A slash command or a plan that the harness passed on in the user's role.
    passed_on: str | None = None


def parse_message(message: Any, default_role: str | None = None) -> ChatMessage | None:
    """Reads a message, or an item of OpenAI's Responses API. None if it is neither."""
    if type(message) is not dict:
        return ChatMessage(default_role, message) if default_role and type(message) is str else None
    name = message.get("role") or message.get("from") or message.get("type") or default_role
    if type(name) is not str:
        return None
    role = _ROLES.get(name) or _ROLES.get(name.strip().lower())
    if role is None or (name == "function" and "role" not in message):
        requests, results = tool_parts(name, message)
        if requests or results:
            return ChatMessage("assistant" if requests else "tool", None, requests, results)
        return (
            ChatMessage("assistant", text_of(message))
            if name in TEXTS and default_role == "assistant"
            else None
        )
    content = message.get("content")
    if content is None:
        content = first(message, "parts", "contents", "value", "text", "message", "refusal")
    elif type(content) is str and content.startswith("[{") and _PRINTED_PARTS.match(content):
        content = parse_embedded_json(content)
    if role == "user" and message.get("tool_call_id"):
        # Some tracers keep the role in which Anthropic's API sends a result.
        role = "tool"
    found = (
        ChatMessage(role, content) if content is None or type(content) is str else _from_parts(role, content)
    )
    if role == "assistant":
        extra = message.get("additional_kwargs")
        if calls := message.get("tool_calls") or (extra and as_object(extra).get("tool_calls")):
            found.requests = tuple(
                parse_request(call) for call in as_list(parse_embedded_json(calls)) if type(call) is dict
            )
        elif type(call := message.get("function_call")) is dict:
            found.requests = (parse_request(call),)
        elif "toolName" in message:
            found.requests = (parse_request(message),)
    elif role == "tool" and not found.results:
        identity = as_name(first(message, "tool_call_id", "id"))
        output = as_text(content) if type(content) is dict else found.text
        return ChatMessage(
            role, None, (), (ToolResult(identity, as_name(message.get("name")), output, error_flag(message)),)
        )
    return found


def _from_parts(role: str, content: Any) -> ChatMessage:
    texts: list[str] = []
    requests: list[ToolRequest] = []
    results: list[ToolResult] = []
    attachments = 0
    for part in content if type(content) is list else [content]:
        if type(part) is not dict:
            texts.append(as_text(part) or "")
            continue
        part = as_object(part.get("message_content")) or part
        kind = part.get("type")
        if type(kind) is not str:
            if call := as_object(first(part, "function_call", "functionCall", "toolUse")):
                requests.append(parse_request(call))
            elif result := as_object(first(part, "function_response", "functionResponse", "toolResult")):
                results += parse_results(result)
            elif type(part.get("text")) is str and not part.get("thought"):
                texts.append(part["text"])
            elif first(part, "inlineData", "inline_data", "fileData", "file_data"):
                attachments += 1
        elif kind in TEXTS:
            texts.append(as_text(first(part, "text", "content", "refusal")) or "")
        elif any(found := tool_parts(kind, part)):
            requests += found[0]
            results += found[1]
        elif _MEDIA.search(kind):
            attachments += 1
    passed_on = None
    if role == "user":
        passed_on = next(filter(None, map(request_text, texts)), None)
        texts = [typed_text(text) for text in texts]
    return ChatMessage(
        role,
        "\n\n".join(filter(None, texts)) or None,
        tuple(requests),
        tuple(results),
        attachments,
        passed_on,
    )


def history(request: Any) -> list[ChatMessage]:
    """The messages in what was sent to a model: a request, a list of messages, or a prompt."""
    sent = parse_embedded_json(request)
    if type(sent) is dict and "role" not in sent:
        sent = first(sent, *_HISTORIES)
    if type(sent) is str:
        before, *pieces = _SPEAKER.split(sent)
        if before or not pieces:
            return [ChatMessage("user", sent)] if sent.strip() else []
        sent = [{"role": role, "content": text} for role, text in zip(pieces[::2], pieces[1::2], strict=True)]
    items = sent if type(sent) is list else [sent]
    return [message for item in items if (message := parse_message(item))]


def reply(response: Any) -> ChatMessage | None:
    """What a model answered, from a response, a message, or text."""
    if response in ("None", "null"):
        return None
    given = parse_embedded_json(response)
    if type(given) is dict and "role" not in given:
        key = next((key for key in _REPLIES if given.get(key)), None)
        given = given[key] if key else given
        if key in ("choices", "candidates"):
            given = as_list(given)[:1]
    parts = []
    for item in given if type(given) is list else [given]:
        fields = as_object(item)
        inner = None if "role" in fields else as_object(first(fields, "message", "content"))
        if (part := parse_message(inner or item, "assistant")) and part.role in ("assistant", "tool"):
            parts.append(part)
    text = "\n\n".join(part.text for part in parts if part.text) or None
    requests = tuple(request for part in parts for request in part.requests)
    if text is None and not requests:
        # The JSON was the model's own answer, and not an API response.
        return ChatMessage("assistant", response) if type(response) is str and response.strip() else None
    return ChatMessage(
        "assistant", text, requests, tuple(result for part in parts for result in part.results)
    )


def tool_names(definitions: Any) -> tuple[str, ...]:
    """The names in a list of tool definitions."""
    names: list[str | None] = []
    for tool in as_list(parse_embedded_json(definitions)):
        fields = as_object(parse_embedded_json(tool))
        declared = as_list(first(fields, "function_declarations", "functionDeclarations"))
        for each in declared or [fields.get("function", fields) if fields else tool]:
            names.append(as_name(first(each, "name", "type") if type(each) is dict else each))
    return tuple(sorted({name for name in names if name}))

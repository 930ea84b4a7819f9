"""Parses the chat messages of OpenAI, Anthropic, Gemini, OpenTelemetry and frameworks into one type."""

import re
from typing import Any

from msgspec import Struct

from netlift.readers.conversation.harness_text import request_text, typed_text
from netlift.readers.decoding.values import (
    as_count,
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
_CALLS = frozenset(
    ("tool_use", "tool_call", "tool-call", "function_call", "custom_tool_call", "server_tool_use", "function")
)
_RESULTS = frozenset(
    (
        "tool_result", "tool-result", "tool_call_response", "function_call_output", "function_result",
        "custom_tool_call_output", "web_search_tool_result",
    )
)  # fmt: skip
_TEXTS = frozenset(("text", "input_text", "output_text", "refusal"))
_MEDIA = re.compile(r"image|document|file|audio|blob|uri")
# Some instrumentations print the whole history as one text.
_SPEAKER = re.compile(r"(?:\A|\n)(system|developer|user|assistant|tool): ")
_HISTORIES = ("messages", "contents", "input", "prompt", "new_message")
_REPLIES = ("choices", "candidates", "output", "message", "messages")


class ToolRequest(Struct, gc=False):
    """A model's request for a tool."""

    id: str | None
    tool: str
    arguments: Any


class ToolResult(Struct, gc=False):
    id: str | None
    tool: str | None
    output: str | None
    failed: bool | None


class ChatMessage(Struct, gc=False):
    """One message. `role` is user, assistant, tool or system."""

    role: str
    text: str | None = None
    requests: tuple[ToolRequest, ...] = ()
    results: tuple[ToolResult, ...] = ()
    attachments: int = 0
    # A slash command or a plan that the harness passed on in the user's role.
    passed_on: str | None = None


class Usage(Struct, frozen=True, gc=False):
    """Input tokens exclude the cached ones."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None


def parse_message(message: Any, default_role: str | None = None) -> ChatMessage | None:
    """Reads a message, or an item of OpenAI's Responses API. None if it is neither."""
    if type(message) is not dict:
        return ChatMessage(default_role, message) if default_role and type(message) is str else None
    name = message.get("role") or message.get("from") or message.get("type") or default_role
    if type(name) is not str:
        return None
    role = _ROLES.get(name) or _ROLES.get(name.strip().lower())
    if role is None or (name == "function" and "role" not in message):
        if name in _CALLS:
            return ChatMessage("assistant", None, (_request(message),))
        if name in _RESULTS:
            return ChatMessage("tool", None, (), (_result(message),))
        return (
            ChatMessage("assistant", text_of(message))
            if name in _TEXTS and default_role == "assistant"
            else None
        )
    content = message.get("content")
    if content is None:
        content = first(message, "parts", "contents", "value", "text", "message", "refusal")
    found = (
        ChatMessage(role, content) if content is None or type(content) is str else _from_parts(role, content)
    )
    if role == "assistant":
        extra = message.get("additional_kwargs")
        if calls := message.get("tool_calls") or (extra and as_object(extra).get("tool_calls")):
            found.requests = tuple(
                _request(call) for call in as_list(parse_embedded_json(calls)) if type(call) is dict
            )
        elif type(call := message.get("function_call")) is dict:
            found.requests = (_request(call),)
        elif "toolName" in message:
            found.requests = (_request(message),)
    elif role == "tool" and not found.results:
        identity = as_name(first(message, "tool_call_id", "id"))
        output = as_text(content) if type(content) is dict else found.text
        return ChatMessage(
            role, None, (), (ToolResult(identity, as_name(message.get("name")), output, _flag(message)),)
        )
    return found


def _from_parts(role: str, content: Any) -> ChatMessage:
    texts: list[str] = []
    requests, results, attachments = [], [], 0
    for part in content if type(content) is list else [content]:
        if type(part) is not dict:
            texts.append(as_text(part) or "")
            continue
        part = as_object(part.get("message_content")) or part
        kind = part.get("type")
        if type(kind) is not str:
            if call := as_object(first(part, "function_call", "functionCall", "toolUse")):
                requests.append(_request(call))
            elif result := as_object(first(part, "function_response", "functionResponse", "toolResult")):
                results.append(_result(result))
            elif type(part.get("text")) is str and not part.get("thought"):
                texts.append(part["text"])
            elif first(part, "inlineData", "inline_data", "fileData", "file_data"):
                attachments += 1
        elif kind in _TEXTS:
            texts.append(as_text(first(part, "text", "content", "refusal")) or "")
        elif kind in _CALLS:
            requests.append(_request(part))
        elif kind in _RESULTS:
            results.append(_result(part))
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


def _request(call: dict[str, Any]) -> ToolRequest:
    call = as_object(call.get("tool_call")) or call
    inner = as_object(call.get("function") or call.get("custom")) or call
    arguments = first(inner, "arguments", "input", "args")
    return ToolRequest(
        as_name(first(call, "call_id", "id", "toolCallId", "toolUseId")),
        as_name(inner.get("name") or inner.get("toolName")) or "unknown",
        call.get("arguments") if arguments is None else arguments,
    )


def _result(part: dict[str, Any]) -> ToolResult:
    return ToolResult(
        as_name(first(part, "tool_use_id", "call_id", "toolCallId", "toolUseId", "id")),
        as_name(first(part, "name", "toolName")),
        text_of(first(part, "content", "output", "response", "result")),
        # Anthropic leaves the flag out of a result that is no error, but so do people who never set it.
        _flag(part),
    )


def _flag(result: dict[str, Any]) -> bool | None:
    flag = result.get("is_error")
    return flag if type(flag) is bool else (result.get("status") == "error") or None


def text_of(content: Any) -> str | None:
    """Content as text, in which an image is its type and size."""
    if content is None or type(content) is str:
        return content
    parts = content if type(content) is list else [content]
    texts = []
    for part in parts:
        fields = as_object(part)
        kind = str(fields.get("type"))
        if type(part) is str or (type(fields.get("text")) is str and (kind in _TEXTS or len(fields) == 1)):
            texts.append(str(fields.get("text", part)))
        elif kind in ("image", "input_image", "image_url", "document"):
            texts.append(f"[{kind}, {len(as_text(part) or '') * 3 // 4} bytes]")
        else:
            return as_text(content)
    return "\n".join(texts)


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
        if (part := parse_message(inner or item, "assistant")) and part.role == "assistant":
            parts.append(part)
    text = "\n\n".join(part.text for part in parts if part.text) or None
    requests = tuple(request for part in parts for request in part.requests)
    if text is None and not requests:
        # The JSON was the model's own answer, and not an API response.
        return ChatMessage("assistant", response) if type(response) is str and response.strip() else None
    return ChatMessage("assistant", text, requests)


def usage(given: Any) -> Usage | None:
    """Reads token usage. OpenAI and Google count cached tokens as input, and Anthropic does not."""
    if type(given) is not dict:
        return None
    sent = as_count(first(given, "prompt_tokens", "input_tokens", "promptTokenCount"))
    written = as_count(first(given, "completion_tokens", "output_tokens", "candidatesTokenCount"))
    details = as_object(first(given, "prompt_tokens_details", "input_tokens_details"))
    cached = as_count(details.get("cached_tokens", given.get("cachedContentTokenCount")))
    stored = as_count(given.get("cache_creation_input_tokens"))
    if cached is None:
        return Usage(sent, written, as_count(given.get("cache_read_input_tokens")), stored)
    return inclusive_usage(sent, written, cached, stored)


def inclusive_usage(
    sent: int | None, written: int | None, read: int | None, stored: int | None = None
) -> Usage:
    """Subtracts cached tokens from the input count, unless it is too small to have included them."""
    cached = (read or 0) + (stored or 0)
    return Usage(sent - cached if sent is not None and sent >= cached else sent, written, read, stored)


def tool_names(definitions: Any) -> tuple[str, ...]:
    """The names in a list of tool definitions."""
    names: list[str | None] = []
    for tool in as_list(parse_embedded_json(definitions)):
        fields = as_object(parse_embedded_json(tool))
        declared = as_list(first(fields, "function_declarations", "functionDeclarations"))
        for each in declared or [fields.get("function", fields) if fields else tool]:
            names.append(as_name(first(each, "name", "type") if type(each) is dict else each))
    return tuple(sorted({name for name in names if name}))

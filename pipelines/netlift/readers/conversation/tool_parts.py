"""The parts of a chat message that ask for a tool or answer one, in each API's shape."""

from typing import Any

from msgspec import Struct

from netlift.readers.conversation.results import CallResult, as_exit_code, exited, read_result
from netlift.readers.decoding.values import as_list, as_name, as_object, as_text, first
from netlift.records import Call

TEXTS = frozenset(("text", "input_text", "output_text", "refusal"))

_CALLS = frozenset(("tool_use", "tool-call", "server_tool_use", "mcp_tool_use", "function"))
_RESULTS = (
    "tool_result",
    "tool-result",
    "tool-error",
    "tool_call_response",
    "function_result",
    "_call_output",
)
# OpenAI runs these itself, and one item holds both the request and how it ended.
_HOSTED = frozenset(
    ("mcp_call", "web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call")
)
_WRAPPED_OUTPUTS = frozenset(("text", "json", "content", "error-text", "error-json"))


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
    # How the call ended, where fields say so and the output need not be read.
    stated: CallResult | None = None

    def of(self, call: Call) -> CallResult:
        return self.stated or read_result(call, self.output, self.failed)


def tool_parts(kind: str, part: dict[str, Any]) -> tuple[tuple[ToolRequest, ...], tuple[ToolResult, ...]]:
    """The requests and results in a part of this type. Most parts hold one, and some both or several."""
    if kind == "shell_call":
        commands = as_list(as_object(part.get("action")).get("commands")) or [None]
        return tuple(ToolRequest(_call_id(part), "shell", {"command": each}) for each in commands), ()
    if kind in _HOSTED:
        request, error = parse_request(part), part.get("error")
        failed = bool(error) or part.get("status") == "failed"
        ended = failed or part.get("status") == "completed" or part.get("output") is not None
        output = text_of(error or first(part, "output", "outputs"))
        return (request,), (ToolResult(request.id, request.tool, output, failed),) if ended else ()
    if kind in _CALLS or kind.endswith("_call"):
        return (parse_request(part),), ()
    if kind.endswith(_RESULTS):
        return (), parse_results(part)
    if kind.startswith(("tool-", "dynamic-tool")) and "state" in part:
        return _from_ui_part(kind, part)
    return (), ()


def parse_request(call: dict[str, Any]) -> ToolRequest:
    call = as_object(call.get("tool_call")) or call
    inner = as_object(call.get("function") or call.get("custom")) or call
    arguments = first(inner, "arguments", "input", "args", "action", "operation", "code")
    # OpenAI's built-in tools are named by the item's type.
    built_in = str(call.get("type")).removesuffix("_call") if "status" in call or "action" in call else None
    return ToolRequest(
        _call_id(call),
        as_name(inner.get("name") or inner.get("toolName")) or built_in or "unknown",
        call.get("arguments") if arguments is None else arguments,
    )


def parse_results(part: dict[str, Any]) -> tuple[ToolResult, ...]:
    call_id = as_name(first(part, "tool_use_id", "call_id", "toolCallId", "toolUseId", "id"))
    tool = as_name(first(part, "name", "toolName"))
    given, failed = first(part, "content", "output", "response", "result", "error"), error_flag(part)
    if part.get("type") == "shell_call_output" and as_list(given):
        return tuple(ToolResult(call_id, tool, None, None, _command(as_object(each))) for each in given)
    fields = as_object(given)
    kind = str(fields.get("type"))
    if "return_code" in fields and "stdout" in fields:
        return (ToolResult(call_id, tool, None, None, _command(fields)),)
    if kind == "execution-denied":
        return (ToolResult(call_id, tool, None, None, CallResult(as_text(fields.get("reason")), "declined")),)
    if kind in _WRAPPED_OUTPUTS and "value" in fields:
        given = fields["value"]
    if kind.startswith("error-") or kind.endswith("_result_error") or part.get("type") == "tool-error":
        failed = True
    return (ToolResult(call_id, tool, text_of(given), failed),)


def error_flag(result: dict[str, Any]) -> bool | None:
    """None without a flag: Anthropic leaves it out of a good result, but so do people who never set it."""
    flag = first(result, "is_error", "isError")
    return flag if type(flag) is bool else result.get("status") in ("error", "failed") or None


def text_of(content: Any) -> str | None:
    """Content as text, in which an image is its type and size."""
    if content is None or type(content) is str:
        return content
    parts = content if type(content) is list else [content]
    texts = []
    for part in parts:
        fields = as_object(part)
        kind = str(fields.get("type"))
        if type(part) is str or (type(fields.get("text")) is str and (kind in TEXTS or len(fields) == 1)):
            texts.append(str(fields.get("text", part)))
        elif kind in ("image", "input_image", "image_url", "document"):
            texts.append(f"[{kind}, {len(as_text(part) or '') * 3 // 4} bytes]")
        else:
            return as_text(content)
    return "\n".join(texts)


def _call_id(call: dict[str, Any]) -> str | None:
    return as_name(first(call, "call_id", "id", "toolCallId", "toolUseId"))


def _command(fields: dict[str, Any]) -> CallResult:
    output = "\n".join(filter(None, (as_text(fields.get("stdout")), as_text(fields.get("stderr")))))
    outcome = as_object(fields.get("outcome"))
    if outcome.get("type") == "timeout":
        return CallResult(output, "timeout")
    code = as_exit_code(outcome.get("exit_code", fields.get("return_code")))
    return CallResult(output) if code is None else exited(output, code)


def _from_ui_part(kind: str, part: dict[str, Any]) -> tuple[tuple[ToolRequest, ...], tuple[ToolResult, ...]]:
    """The AI SDK's messages for display hold a call and its state in one part."""
    tool, state = as_name(part.get("toolName")) or kind.removeprefix("tool-"), part["state"]
    request = ToolRequest(_call_id(part), tool, part.get("input"))
    if state not in ("output-available", "output-error", "output-denied"):
        return (request,), ()
    stated = CallResult("", "declined") if state == "output-denied" else None
    output = text_of(first(part, "errorText", "output"))
    return (request,), (ToolResult(request.id, tool, output, state == "output-error" or None, stated),)

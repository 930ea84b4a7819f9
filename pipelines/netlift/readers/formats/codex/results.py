"""How a Codex call ended, from its output or from the harness's own record of it."""

from typing import Any

import msgspec

from netlift.readers.conversation import results
from netlift.readers.conversation.results import CallResult
from netlift.readers.conversation.tool_parts import text_of
from netlift.readers.decoding.values import as_object, as_text, first
from netlift.readers.formats.codex.schema import Action
from netlift.records import Call


class Ending(msgspec.Struct, frozen=True):
    """A record that a call ended. For a call inside a script, it is the only one."""

    tool: str
    arguments: Any
    result: CallResult


def parse_output(call: Call, text: str) -> CallResult:
    status = results.refusal(text, flagged=False)
    return (
        CallResult(text, status)
        if status
        else results.codex_result(call, text) or results.read_result(call, text)
    )


def parse_ending(kind: str, end: Action) -> Ending | None:
    """Reads an event of the older rollouts, or an item of the newer."""
    if kind in ("exec_command_end", "CommandExecution"):
        output = _text(end.aggregated_output)
        if end.status == "declined":
            result = CallResult(output, "declined")
        elif end.exit_code is None:
            result = CallResult(output, "failed" if end.status == "failed" else None)
        else:
            result = results.exited(output, end.exit_code)
        return Ending("exec_command", end.command, result)
    if kind in ("patch_apply_end", "FileChange"):
        failed = end.status == "failed" or end.success is False
        result = CallResult(
            _text(end.stderr), "declined" if end.status == "declined" else "failed" if failed else "ok"
        )
        return Ending("apply_patch", {"path": next(iter(as_object(end.changes)), None)}, result)
    if kind in ("mcp_tool_call_end", "McpToolCall", "DynamicToolCall"):
        asked = as_object(end.invocation) or {
            "server": end.server,
            "tool": end.tool,
            "arguments": end.arguments,
        }
        answer = as_object(end.result)
        error = as_text(answer.get("Err") or as_object(end.error).get("message") or end.error)
        answer = as_object(answer.get("Ok")) or answer
        failed = (
            bool(error or first(answer, "isError", "is_error"))
            or end.status == "failed"
            or end.success is False
        )
        output = error or text_of(answer.get("content")) or ""
        tool = (
            f"mcp__{asked['server']}__{asked.get('tool')}" if asked.get("server") else str(asked.get("tool"))
        )
        return Ending(
            tool, asked.get("arguments"), results.error_result(output) if failed else CallResult(output, "ok")
        )
    return None


def _text(raw: msgspec.Raw) -> str:
    try:
        return as_text(msgspec.json.decode(raw)) or ""
    except (msgspec.DecodeError, UnicodeDecodeError):
        return ""

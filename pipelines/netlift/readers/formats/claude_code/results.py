"""The status and exit code of a Claude Code call, parsed from the text of its result."""

import re
from typing import Any

import msgspec

from netlift.readers.conversation import results
from netlift.readers.conversation.results import CallResult
from netlift.readers.formats.claude_code.schema import Block, Details, Media

_LATE_STATUS = re.compile(r"<status>(\w+)</status>")
_LATE_CODE = re.compile(r"<exit_code>(-?\d{1,10})<|exit code (-?\d{1,10})\)?</summary>", re.ASCII)
_TASK_ID = re.compile(r"<task-id>([\w-]+)</task-id>")
_decode_details = msgspec.json.Decoder(Details).decode


def flatten(content: str | list[Block | str] | Block | None) -> str:
    """A result as text, in which an image is its type and size."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        return "\n".join(map(flatten, content))
    if isinstance(content.source, Media):
        size = max(len(content.source.data) - 2, 0) * 3 // 4
        return f"[{content.source.media_type or content.type}, {size} bytes]"
    return content.text or ""


def error_result(output: str, denial: Any) -> CallResult:
    """Reads a result flagged as an error. `denial` is the harness's own word for why it ran no call."""
    result = results.error_result(output)
    if denial and result.status not in ("declined", "cancelled"):
        return CallResult(output, "cancelled" if denial in ("interrupted", "cancelled") else "declined")
    return result


def success_result(output: str, details: msgspec.Raw, *, is_shell: bool) -> CallResult:
    """Reads a result that is not flagged as an error."""
    if not is_shell:
        return CallResult(output, "ok")
    shell = _details(details)
    if background := shell.background_task_id or results.claude_background(output):
        return CallResult(output, running=background)
    if shell.interrupted:
        return CallResult(output, "cancelled")
    # The harness took a status other than zero as an answer, as from grep, and did not record which.
    return CallResult(output, "ok", None if shell.return_code_interpretation else 0)


def started_agent(details: msgspec.Raw) -> str | None:
    """The sub-agent whose work a result reports."""
    return _details(details).agent_id


def _details(raw: msgspec.Raw) -> Details:
    try:
        return _decode_details(raw)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return Details()


def background_result(report: str) -> CallResult | None:
    """How a background command ended, from a poll or a notice. None while it is running."""
    head = re.split("<(?:stdout|stderr|output)>", report[:4000], maxsplit=1)[0]
    stated, code = _LATE_STATUS.search(head), _LATE_CODE.search(head)
    if stated is None:
        return None
    if stated[1] in ("killed", "stopped"):
        return CallResult(report, "cancelled")
    if stated[1] not in ("completed", "failed"):
        return None
    exit_code = int(code[1] or code[2]) if code else None
    return CallResult(report, "failed" if exit_code or stated[1] == "failed" else "ok", exit_code)


def notified_task(text: str) -> str | None:
    """The background command that a notice from the harness is about."""
    found = _TASK_ID.search(text, 0, 1000) if text.startswith("<task-notification>") else None
    return found[1] if found else None

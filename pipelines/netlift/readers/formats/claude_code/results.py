"""The status and exit code of a Claude Code call, parsed from the text of its result."""

import re

import msgspec

from netlift.readers.conversation.harness_text import INTERRUPTED, REFUSAL
from netlift.readers.formats.claude_code.schema import Block, Media, ShellDetails
from netlift.records import CallStatus

_DECLINED = re.compile(
    r"Permission (to use|for this)|Claude requested permissions|User rejected|Blocked:|PreToolUse:"
    r"|Hook PreToolUse|\w+ operation blocked by hook|This command requires approval"
)
# The last is a shell that lost its folder, so the command never ran.
_CANCELLED = re.compile(
    r'Sibling tool call errored|Cancelled:|\[Request interrupted|Interrupted by user|Working directory "'
)
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\b\s*", re.ASCII)
_TIMEOUT = re.compile(r"(Error: )?(Command|Tool call) timed out")
_BACKGROUND = re.compile(r"Command (?:running in|was manually) background[^\n]{0,40}? ID: ([\w-]+)")
_LATE_STATUS = re.compile(r"<status>(\w+)</status>")
_LATE_CODE = re.compile(r"<exit_code>(-?\d{1,10})<|exit code (-?\d{1,10})\)?</summary>", re.ASCII)
_TASK_ID = re.compile(r"<task-id>([\w-]+)</task-id>")
_shell_details = msgspec.json.Decoder(ShellDetails).decode


class CallResult(msgspec.Struct, frozen=True):
    """How a call ended."""

    status: CallStatus | None = None
    exit_code: int | None = None
    # The command went on in the background under this id, and its result comes later.
    background: str | None = None
    malformed: bool = False


_OK, _EXITED_ZERO = CallResult("ok"), CallResult("ok", 0)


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


def error_result(output: str) -> CallResult:
    """Reads a result flagged as an error, which does not always mean that the call failed."""
    start = output[:400].removeprefix("<tool_use_error>")
    if REFUSAL.match(start) or _DECLINED.match(start):
        return CallResult("declined")
    if _CANCELLED.match(start):
        return CallResult("cancelled")
    code = None
    if stated := _EXIT_CODE.match(start):
        code, start = int(stated[1]), start[stated.end() :]
        if start.startswith(INTERRUPTED):
            return CallResult("cancelled", code)
    if _TIMEOUT.match(start):
        return CallResult("timeout", code)
    return CallResult("failed", code, malformed=start.startswith("InputValidationError"))


def success_result(output: str, details: msgspec.Raw, *, is_shell: bool) -> CallResult:
    """Reads a result that is not flagged as an error."""
    if not is_shell:
        return _OK
    try:
        shell = _shell_details(details)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        shell = ShellDetails()
    started = _BACKGROUND.match(output)
    if background := shell.background_task_id or (started[1] if started else None):
        return CallResult(background=background)
    if shell.interrupted:
        return CallResult("cancelled")
    # The harness took a status other than zero as an answer, as from grep, and did not record which.
    return _OK if shell.return_code_interpretation else _EXITED_ZERO


def background_result(report: str) -> CallResult | None:
    """How a background command ended, from a poll or a notice. None while it is running."""
    head = re.split("<(?:stdout|stderr|output)>", report[:4000], maxsplit=1)[0]
    stated, code = _LATE_STATUS.search(head), _LATE_CODE.search(head)
    if stated is None:
        return None
    if stated[1] in ("killed", "stopped"):
        return CallResult("cancelled")
    if stated[1] not in ("completed", "failed"):
        return None
    exit_code = int(code[1] or code[2]) if code else None
    return CallResult("failed" if exit_code or stated[1] == "failed" else "ok", exit_code)


def notified_task(text: str) -> str | None:
    """The background command that a notice from the harness is about."""
    found = _TASK_ID.search(text, 0, 1000) if text.startswith("<task-notification>") else None
    return found[1] if found else None

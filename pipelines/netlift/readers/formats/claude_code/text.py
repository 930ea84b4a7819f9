"""What Claude Code says only in words: who wrote a message, and how a call ended."""

import re

import msgspec

from netlift.readers.formats.claude_code.schema import Block, Media, ShellDetails
from netlift.records import CallStatus

INTERRUPTED = "[Request interrupted"
_HARNESS = re.compile(
    r"<(local-command-|command-(name|message|args)>|bash-(input|stdout|stderr)>|ide_|task-notification>"
    r"|user-prompt-submit-hook>|user-memory-input>|session-start-hook>|teammate-message|system-reminder>)"
    r"|Implement the following plan:?\s*\n|Operation stopped by hook|Stop hook feedback:"
    r"|Caveat: The messages below were generated|This session is being continued from a previous conversation"
)
# Context that the harness puts in the same block as a person's words.
_INSERT = re.compile(r"<(system-reminder|ide_opened_file|ide_selection|ide_diagnostics)>")
_REFUSAL = re.compile(r"The user doesn't want to (proceed|take this action)")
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


class Ending(msgspec.Struct, frozen=True):
    """How a call ended."""

    status: CallStatus | None = None
    exit_code: int | None = None
    # The command went on in the background under this id, and its result comes later.
    background: str | None = None
    malformed: bool = False


_OK, _EXITED_ZERO = Ending("ok"), Ending("ok", 0)


def prose(text: str) -> str:
    """The part of a text block in the user's role that a person typed, which may be nothing."""
    if "<" not in text:
        text = text.strip()
        return "" if _HARNESS.match(text) else text
    kept, position = [], 0
    while opening := _INSERT.search(text, position):
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        if end < 0:
            break
        kept.append(text[position : opening.start()])
        position = end + len(closing)
    text = "".join([*kept, text[position:]]).strip()
    return "" if _HARNESS.match(text) else text


def refusal_words(output: str) -> str:
    """What the person typed when they declined a call."""
    if not _REFUSAL.match(output):
        return ""
    words = output.partition("the user said:")[2]
    return prose(words.partition("\n\nNote: The user's next message")[0])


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


def error_ending(output: str) -> Ending:
    """Reads a result flagged as an error, which does not always mean that the call failed."""
    start = output[:400].removeprefix("<tool_use_error>")
    if _REFUSAL.match(start) or _DECLINED.match(start):
        return Ending("declined")
    if _CANCELLED.match(start):
        return Ending("cancelled")
    code = None
    if stated := _EXIT_CODE.match(start):
        code, start = int(stated[1]), start[stated.end() :]
        if start.startswith(INTERRUPTED):
            return Ending("cancelled", code)
    if _TIMEOUT.match(start):
        return Ending("timeout", code)
    return Ending("failed", code, malformed=start.startswith("InputValidationError"))


def good_ending(output: str, details: msgspec.Raw, *, is_shell: bool) -> Ending:
    """Reads a result that is not flagged as an error."""
    if not is_shell:
        return _OK
    try:
        shell = _shell_details(details)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        shell = ShellDetails()
    started = _BACKGROUND.match(output)
    if background := shell.background_task_id or (started[1] if started else None):
        return Ending(background=background)
    if shell.interrupted:
        return Ending("cancelled")
    # The harness took a status other than zero as an answer, as from grep, and did not record which.
    return _OK if shell.return_code_interpretation else _EXITED_ZERO


def late_ending(report: str) -> Ending | None:
    """How a background command ended, from a poll or a notice. None while it is running."""
    head = re.split("<(?:stdout|stderr|output)>", report[:4000], maxsplit=1)[0]
    stated, code = _LATE_STATUS.search(head), _LATE_CODE.search(head)
    if stated is None:
        return None
    if stated[1] in ("killed", "stopped"):
        return Ending("cancelled")
    if stated[1] not in ("completed", "failed"):
        return None
    exit_code = int(code[1] or code[2]) if code else None
    return Ending("failed" if exit_code or stated[1] == "failed" else "ok", exit_code)


def notified_task(text: str) -> str | None:
    """The background command that a notice from the harness is about."""
    found = _TASK_ID.search(text, 0, 1000) if text.startswith("<task-notification>") else None
    return found[1] if found else None

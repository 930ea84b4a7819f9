"""How a call ended, read from the text of its result.

An agent's own wording also reaches netlift through ATIF, captured requests and traces, so the rules for
Claude Code, Codex and Gemini CLI are all here.
"""

import re
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from netlift.readers.conversation.harness_text import INTERRUPTED, REFUSAL
from netlift.readers.decoding.values import as_object, first, parse_embedded_json
from netlift.records import Call, CallStatus

_CODE = r"(-?[0-9]{1,10})\b"
# Only where a harness puts it: a code in the middle of the output may be text that the command printed.
_CODE_FIRST = re.compile(
    rf"\s*(?:<returncode>|(?:Error: )?(?:Exit|Return) code:? ?){_CODE}\s*", re.IGNORECASE
)
_CODE_LAST = re.compile(
    rf"(?:^|\n)\[?(?:(?:The )?(?:command|process) \w+ with )?(?:exit )?(?:(?<=exit )|(?<=exited with ))"
    rf"(?:code|status):? ?{_CODE}[.\]\s]*\Z",
    re.IGNORECASE,
)
_ERROR = re.compile(
    r"\s*(?:(?:Error|ERROR|error)\b|<tool_use_error>|[A-Z]\w{0,40}(?:Error|Exception):"
    r"|An error occurred while running the tool)"
)
_TIMEOUT = re.compile(
    r"\s*(Error: )?(The )?(command|tool call) timed out|failed in sandbox[^\n]{0,80}timed out"
    r"|Command was automatically cancelled",
    re.IGNORECASE,
)
# These words mean a refusal or a stop even where the log has no flag for errors.
_DECLINED = re.compile(
    rf"(Error: )?({REFUSAL.pattern}|Permission (to use|for this)|Claude requested permissions"
    r"|(The )?[Uu]ser (rejected|denied|declined|did not allow)|(exec command|patch|[Cc]ommand) rejected"
    r"|rejected by user|approval policy is|\[Operation Cancelled\] Reason: User (denied|did not allow)"
    r"|Tool execution (denied|blocked|was not approved)|Tool call (was )?(denied|rejected)"
    r'|The user has specified a rule which prevents|Rejected\(")'
)
_CANCELLED = re.compile(
    r"Sibling tool call errored|Cancelled: parallel|\[Request interrupted|Interrupted by user|aborted by user"
    r"|\[Operation Cancelled\]|Command was cancelled|Tool execution aborted|user cancelled MCP"
)
_DECLINED_IF_FLAGGED = re.compile(
    r"Blocked:|PreToolUse:|Hook PreToolUse|\w+ operation blocked by hook|This command requires approval"
    r"|\S+ is temporarily unavailable, so auto mode"
)
# The last is a shell that lost its folder, so the command never ran.
_CANCELLED_IF_FLAGGED = re.compile(r'Cancelled:|Working directory "')
# Frameworks raise these to pause for approval, to stop, or to hand over to another agent.
_PAUSE = re.compile(
    r"(\w+\.){0,5}(GraphInterrupt|NodeInterrupt|GraphBubbleUp|GraphDrained|ApprovalRequired|CallDeferred"
    r"|CancelledError|GeneratorExit|KeyboardInterrupt|AbortError)\b|[(\[]{0,2}Interrupt\(value="
)
_HAND_OFF = re.compile(r"(\w+\.){0,5}ParentCommand\b|Command\((graph|update|goto)=")
_MCP_ERROR = re.compile(r"""\bis_?[eE]rror['"]?(=|: )True\b[)}]?\s*\Z""")
_CLAUDE_BACKGROUND = re.compile(r"Command (?:running in|was manually) background[^\n]{0,40}? ID: ([\w-]+)")

_CODEX_TOOLS = frozenset(("exec_command", "shell_command", "write_stdin", "apply_patch", "spawn_agent"))
_CODEX_HEADER = re.compile(r"Command: |Chunk ID: |Wall time: |Exit code: |Process (exited|running) ")
_CODEX_STATE = re.compile(
    r"^(?:(?:Process exited with code|Exit code:) (-?\d{1,9})|Process running with session ID (\w+))$",
    re.MULTILINE | re.ASCII,
)
_CODEX_NOT_RUN = re.compile(
    r"failed in sandbox|execution error|\w+ failed( for|:)|apply_patch verification failed|collab \w+ failed"
    r"|unsupported (custom tool )?call|failed to parse function arguments|tool call error"
)
_CODEX_SANDBOX_CODE = re.compile(r"exit[ _]code: (-?\d{1,9})", re.ASCII)
_CODEX_REFUSED_START = re.compile(r'CreateProcess \{ message: "Rejected\(|`: Rejected\(|user rejected MCP')

# Gemini CLI's own lines close the output, in this order, and each may be left out.
_GEMINI_FOOTER = re.compile(
    r"(?:\nExit Code: (?P<code>-?[0-9]{1,9}|\(none\)))?(?:\nSignal: (?P<signal>.*))?"
    r"(?:\nBackground PIDs: .*)?(?:\nProcess Group PGID: .*)?\s*(?:</untrusted_context>\s*)?\Z"
)
_GEMINI_FOOTER_START = re.compile(r"\n(?:Exit Code|Signal|Background PIDs|Process Group PGID): ")


class CallResult(Struct, frozen=True, gc=False):
    output: str | None
    status: CallStatus | None = None
    exit_code: int | None = None
    # The command is still running under this id, and a poll or a notice will bring its result.
    running: str | None = None
    malformed: bool = False


def read_result(call: Call, output: str | None, failed: bool | None = None) -> CallResult:
    """Reads any agent's result. `failed` is the log's flag for errors, if it has one."""
    text = output or ""
    if failed is False and call.tool == "Bash":
        # Claude Code flags every command that fails.
        task = claude_background(text)
        return CallResult(output, running=task) if task else CallResult(output, "ok")
    if failed is not False and (status := refusal(text, flagged=bool(failed))):
        return CallResult(output, status)
    if not failed and (call.tool in _CODEX_TOOLS or _CODEX_HEADER.match(text)):
        has_header = "\nOutput:" in text and not text.startswith("Command: ")
        if (has_header or call.tool in _CODEX_TOOLS) and (found := codex_result(call, text)):
            return found
    reported = as_object(parse_embedded_json(text)) if call.is_shell or "rror" in text else {}
    if call.tool == "run_shell_command":
        shown = reported.get("output", text)
        if type(shown) is str and (found := gemini_command(shown)).status:
            return found
    if first(reported, "isError", "is_error") is True or _MCP_ERROR.search(text[-30:]):
        failed = True
    if type(error := reported.get("error")) is str and (status := refusal(error, flagged=False)):
        return CallResult(output, status)
    code = _exit_code(text, reported) if call.is_shell else None
    if failed:
        found = error_result(text)
        status = "ok" if found.status == "failed" and code == 0 else found.status
        return replace(found, output=output, status=status, exit_code=code)
    if code != 0 and _TIMEOUT.match(text):
        return CallResult(output, "timeout", code)
    if code is not None:
        return exited(output, code)
    if call.is_shell:
        # That the tool returned says nothing of how the command ended.
        return CallResult(output)
    is_error = failed is None and (_ERROR.match(text) or reported.get("error"))
    return CallResult(output, "failed" if is_error else "ok")


def refusal(text: str, *, flagged: bool) -> CallStatus | None:
    """The status of a call that was refused or stopped, and so is no failure of the model's."""
    start = text[:400].removeprefix("<tool_use_error>")
    if _DECLINED.match(start) or (flagged and _DECLINED_IF_FLAGGED.match(start)):
        return "declined"
    if _CANCELLED.match(start) or (flagged and _CANCELLED_IF_FLAGGED.match(start)):
        return "cancelled"
    return None


def control_flow(error: str) -> CallStatus | None:
    """The status of a call whose exception only steered the framework."""
    start = error[:200].removeprefix("Error: ")
    return "cancelled" if _PAUSE.match(start) else "ok" if _HAND_OFF.match(start) else None


def error_result(output: str) -> CallResult:
    """Reads a result flagged as an error, which does not always mean that the call failed."""
    if status := refusal(output, flagged=True) or control_flow(output):
        return CallResult(output, status)
    start, code = output[:400].removeprefix("<tool_use_error>"), None
    if stated := _CODE_FIRST.match(start):
        code, start = int(stated[1]), start[stated.end() :]
        if start.startswith(INTERRUPTED):
            return CallResult(output, "cancelled", code)
    if _TIMEOUT.match(start):
        return CallResult(output, "timeout", code)
    return CallResult(output, "failed", code, malformed=start.startswith("InputValidationError"))


def exited(output: str | None, code: int) -> CallResult:
    if code and _TIMEOUT.match(output or ""):
        return CallResult(output, "timeout", code)
    return CallResult(output, "failed" if code else "ok", code)


def as_exit_code(value: Any) -> int | None:
    return value if type(value) is int and abs(value) <= 2**32 else None


def claude_background(output: str) -> str | None:
    """The id under which Claude Code let a command go on."""
    started = _CLAUDE_BACKGROUND.match(output)
    return started[1] if started else None


def codex_result(call: Call, text: str) -> CallResult | None:
    """Reads an output that is in Codex's own words."""
    if _CODEX_HEADER.match(text):
        header, _, output = text.partition("\nOutput:")
        output = output.removeprefix("\n")
        # The header repeats the command, which may hold any text, so its last such line is the true one.
        code, running = (_CODEX_STATE.findall(header) or [("", "")])[-1]
        if code:
            return exited(output, int(code))
        if running or call.is_shell:
            return CallResult(output, running=running or None)
        # An MCP tool's result has the header too, with only the time in it.
        return CallResult(output, "ok") if _CODEX_HEADER.match(output) else read_result(call, output)
    if text.startswith('{"output"'):
        fields = as_object(parse_embedded_json(text))
        stated_code = as_exit_code(as_object(fields.get("metadata")).get("exit_code"))
        if stated_code is not None and type(fields.get("output")) is str:
            return exited(fields["output"], stated_code)
    # The second is a command whose folder is gone, so it never ran.
    if text.startswith(("aborted", "execution error: No such file")):
        return CallResult(text, "cancelled")
    if _TIMEOUT.match(text):
        return CallResult(text, "timeout")
    if _CODEX_NOT_RUN.match(text):
        if _CODEX_REFUSED_START.search(text):
            return CallResult(text, "declined")
        stated = _CODEX_SANDBOX_CODE.search(text) if call.is_shell else None
        malformed = text.startswith("failed to parse function arguments")
        return CallResult(text, "failed", int(stated[1]) if stated else None, malformed=malformed)
    return None


def gemini_command(output: str) -> CallResult:
    """Reads a command that Gemini CLI ran. Newer versions state its code only if it is not 0."""
    tail = output[-600:]
    footers = (_GEMINI_FOOTER.match(tail, start.start()) for start in _GEMINI_FOOTER_START.finditer(tail))
    footer = next(filter(None, footers), None)
    code, signal = (footer["code"], footer["signal"]) if footer else (None, None)
    if code is not None and code != "(none)":
        return exited(output, int(code))
    if signal not in (None, "0", "(none)"):
        return CallResult(output, "failed")
    if code is None and (footer or output.startswith("Output: ")):
        return exited(output, 0)
    return CallResult(output)


def _exit_code(text: str, reported: dict[str, Any]) -> int | None:
    fields = as_object(reported.get("metadata")) or reported
    code = as_exit_code(first(fields, "exit_code", "returncode", "return_code", "exitCode"))
    if code is not None:
        return code
    stated = _CODE_FIRST.match(text) or _CODE_LAST.search(text[-80:])
    return int(stated[1]) if stated else None

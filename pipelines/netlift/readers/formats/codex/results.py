"""The status and exit code of a Codex call, parsed from the text of its output."""

import re

import msgspec

from netlift.readers.conversation import calls
from netlift.readers.decoding.values import as_object, parse_embedded_json
from netlift.records import Call, CallStatus

_HEADER = re.compile(r"Command: |Chunk ID: |Wall time: |Exit code: |Process (exited|running) ")
_STATE = re.compile(
    r"^(?:(?:Process exited with code|Exit code:) (-?\d{1,9})|Process running with session ID (\w+))$",
    re.MULTILINE | re.ASCII,
)
_NOT_RUN = re.compile(
    r"failed in sandbox|execution error|\w+ failed( for|:)|apply_patch verification failed|collab \w+ failed"
    r"|unsupported (custom tool )?call|failed to parse function arguments|tool call error"
)
_SANDBOX_CODE = re.compile(r"exit[ _]code: (-?\d{1,9})", re.ASCII)
_DECLINED = re.compile(r"(exec command|patch|command) rejected|rejected by user|approval policy is")
_REFUSED_START = re.compile(r'CreateProcess \{ message: "Rejected\(|`: Rejected\(')
_TIMED_OUT = re.compile(r"command timed out|failed in sandbox[^\n]{0,80}timed out")


class CallResult(msgspec.Struct, frozen=True, gc=False):
    output: str
    status: CallStatus | None = None
    exit_code: int | None = None
    # The command is still running under this id, and a poll will bring its result.
    running: str | None = None


def parse_result(text: str, call: Call) -> CallResult:
    if _HEADER.match(text):
        header, _, output = text.partition("\nOutput:\n")
        # The header repeats the command, which may hold any text, so its last such line is the true one.
        code, running = (_STATE.findall(header) or [("", "")])[-1]
        return _exited(output, int(code)) if code else CallResult(output, running=running or None)
    if text.startswith('{"output"'):
        fields = as_object(parse_embedded_json(text))
        code = as_object(fields.get("metadata")).get("exit_code")
        if type(code) is int and abs(code) <= 2**32 and type(fields.get("output")) is str:
            return _exited(fields["output"], code)
    # The second is a command whose folder is gone, so it never ran.
    if text.startswith(("aborted", "execution error: No such file")):
        return CallResult(text, "cancelled")
    if _DECLINED.match(text):
        return CallResult(text, "declined")
    if _TIMED_OUT.match(text):
        return CallResult(text, "timeout")
    if _NOT_RUN.match(text):
        if _REFUSED_START.search(text):
            return CallResult(text, "declined")
        stated = _SANDBOX_CODE.search(text) if call.is_shell else None
        return CallResult(text, "failed", int(stated[1]) if stated else None)
    calls.infer_result(call, text)
    return CallResult(text, call.status, call.exit_code)


def _exited(output: str, code: int) -> CallResult:
    if code and _TIMED_OUT.match(output):
        return CallResult(output, "timeout", code)
    return CallResult(output, "failed" if code else "ok", code)

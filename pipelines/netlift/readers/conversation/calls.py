"""Generic tool calls: which are shell commands, and their status and exit code."""

import re
import shlex
from functools import lru_cache
from typing import Any

from msgspec.structs import force_setattr

from netlift.parsing.fields import normalize
from netlift.readers.decoding.values import as_object, as_text, first, parse_embedded_json
from netlift.records import MAIN_THREAD, Call, CallStatus

_SHELLS = frozenset(
    map(
        normalize,
        (
            "bash", "sh", "shell", "powershell", "terminal", "bash_command", "container.exec", "exec_command",
            "execute_bash", "execute_command", "local_shell", "run_bash", "run_command", "run_in_terminal",
            "run_shell", "run_shell_command", "run_terminal_cmd", "shell_command", "shell_execution",
        ),
    )
)  # fmt: skip
_WRAPPER = re.compile(r"(.*/)?(ba|z|da)?sh")
_CODE = r"(-?[0-9]{1,9})\b"
# Only where a harness puts it: a code in the middle of the output may be text that the command printed.
_CODE_FIRST = re.compile(rf"\s*(?:<returncode>|(?:Error: )?(?:Exit|Return) code:? ?){_CODE}", re.IGNORECASE)
_CODE_LAST = re.compile(
    rf"(?:^|\n)\[?(?:(?:The )?(?:command|process) \w+ with )?(?:exit )?(?<=exit )(?:code|status):? ?{_CODE}"
    r"[.\]\s]*\Z",
    re.IGNORECASE,
)
_ERROR = re.compile(r"\s*(?:(?:Error|ERROR|error)\b|<tool_use_error>|[A-Z]\w{0,40}(?:Error|Exception):)")
_TIMEOUT = re.compile(r"\s*(Error: )?(The )?(command|tool call) timed out", re.IGNORECASE)
_DECLINED = re.compile(r"The user doesn't want to |User (rejected|denied)|Permission to use")


@lru_cache(maxsize=1024)
def is_shell(tool: str) -> bool:
    return normalize(tool[:64]) in _SHELLS


def new_call(
    tool: str, arguments: Any, key: str, rank: int, position: int, ts: int | None, model: str | None,
    thread: str = MAIN_THREAD,
) -> Call:  # fmt: skip
    """A call that has no result yet."""
    given = parse_embedded_json(arguments)
    malformed = type(given) is str and given[:20].lstrip().startswith("{")
    named = as_object(given)
    if is_shell(tool):
        command = first(named, "command", "cmd", "keystrokes", "commands") if named is given else given
        return Call(
            key=key, rank=rank, position=position, ts=ts, thread=thread, model=model, tool=tool,
            is_shell=True, command=_command(command), malformed_arguments=malformed,
        )  # fmt: skip
    path = named.get("file_path") or named.get("path") or named.get("absolute_path")
    content = None
    if path and ("write" in tool.lower() or "create" in tool.lower() or named.get("command") == "create"):
        content = first(named, "content", "file_text")
    return Call(
        key=key, rank=rank, position=position, ts=ts, thread=thread, model=model, tool=tool,
        arguments=as_text(given), malformed_arguments=malformed,
        path=path if type(path) is str else None, content=content if type(content) is str else None,
    )  # fmt: skip


def _command(given: Any) -> str | None:
    if type(given) is not list:
        return as_text(given)
    words = [str(word) for word in given]
    if len(words) == 3 and words[1] in ("-c", "-lc") and _WRAPPER.fullmatch(words[0][-100:]):
        return words[2]
    return shlex.join(words)


def set_result(
    call: Call, output: str | None, status: CallStatus | None, exit_code: int | None = None
) -> None:
    """Sets a call's result in place. Copying every call would be too slow."""
    force_setattr(call, "output", output)
    force_setattr(call, "status", status)
    force_setattr(call, "exit_code", exit_code)


def infer_result(call: Call, output: str | None, failed: bool | None = None) -> None:
    """Infers a call's status and exit code from its output, and from the log's error flag if any."""
    text = output or ""
    reported = as_object(parse_embedded_json(text)) if '"error"' in text[:200] or call.is_shell else {}
    code = _exit_code(text, reported) if call.is_shell else None
    status: CallStatus | None
    if failed and _DECLINED.match(text):
        status = "declined"
    elif (failed or code != 0) and _TIMEOUT.match(text):
        status = "timeout"
    elif code is not None:
        status = "failed" if code else "ok"
    elif call.is_shell:
        # That the tool returned says nothing of how the command ended.
        status = "failed" if failed else None
    elif failed is None:
        status = "failed" if _ERROR.match(text) or reported.get("error") else "ok"
    else:
        status = "failed" if failed else "ok"
    set_result(call, output, status, code)


def _exit_code(text: str, reported: dict[str, Any]) -> int | None:
    fields = as_object(reported.get("metadata")) or reported
    code = first(fields, "exit_code", "returncode", "return_code", "exitCode")
    if type(code) is int and abs(code) <= 2**32:
        return code
    stated = _CODE_FIRST.match(text) or _CODE_LAST.search(text[-80:])
    return int(stated[1]) if stated else None

"""Generic tool calls: which are shell commands, and giving each its result."""

import re
import shlex
from functools import lru_cache
from typing import Any

from msgspec.structs import force_setattr

from netlift.parsing.fields import normalize
from netlift.readers.conversation.results import CallResult, read_result
from netlift.readers.decoding.values import as_object, as_text, first, parse_embedded_json
from netlift.records import MAIN_THREAD, Call, CallStatus

_SHELLS = frozenset(
    map(
        normalize,
        (
            "bash", "sh", "shell", "powershell", "terminal", "bash_command", "container.exec", "exec_command",
            "execute_bash", "execute_command", "local_shell", "run_bash", "run_command", "run_in_terminal",
            "run_shell", "run_shell_command", "run_terminal_cmd", "shell_command", "shell_execution",
            "bash_code_execution",
        ),
    )
)  # fmt: skip
_WRAPPER = re.compile(r"(.*/)?(ba|z|da)?sh")
_POWERSHELL = re.compile(r"(powershell|pwsh)(\.exe)?$", re.IGNORECASE)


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
    if is_shell(tool) or (tool == "exec" and "command" in named):
        command = first(named, "command", "cmd", "keystrokes", "commands") if named is given else given
        return Call(
            key=key, rank=rank, position=position, ts=ts, thread=thread, model=model, tool=tool,
            is_shell=True, command=command_text(command), malformed_arguments=malformed,
        )  # fmt: skip
    path = named.get("file_path") or named.get("path") or named.get("absolute_path") or named.get("filePath")
    content = None
    if path and ("write" in tool.lower() or "create" in tool.lower() or named.get("command") == "create"):
        content = first(named, "content", "file_text")
    return Call(
        key=key, rank=rank, position=position, ts=ts, thread=thread, model=model, tool=tool,
        arguments=as_text(given), malformed_arguments=malformed,
        path=path if type(path) is str else None, content=content if type(content) is str else None,
    )  # fmt: skip


def command_text(given: Any) -> str | None:
    """A command line, from a list of words without the shell that wraps them."""
    if type(given) is not list:
        return as_text(given)
    words = [str(word) for word in given]
    if len(words) == 3 and words[1] in ("-c", "-lc") and _WRAPPER.fullmatch(words[0][-100:]):
        return words[2]
    if len(words) > 2 and words[-2] == "-Command" and _POWERSHELL.search(words[0][-20:]):
        return words[-1]
    return shlex.join(words)


def set_result(
    call: Call, output: str | None, status: CallStatus | None, exit_code: int | None = None
) -> None:
    """Sets a call's result in place. Copying every call would be too slow."""
    force_setattr(call, "output", output)
    force_setattr(call, "status", status)
    force_setattr(call, "exit_code", exit_code)


def give_result(call: Call, result: CallResult) -> None:
    set_result(call, result.output, result.status, result.exit_code if call.is_shell else None)
    if result.malformed:
        force_setattr(call, "malformed_arguments", True)


def infer_result(call: Call, output: str | None, failed: bool | None = None) -> None:
    """Infers a call's status and exit code from its output, and from the log's error flag if any."""
    give_result(call, read_result(call, output, failed))

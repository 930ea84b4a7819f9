"""Codex's code mode: the model writes a script, and the calls that count are those inside it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from netlift.readers.conversation import calls, results
from netlift.readers.conversation.results import CallResult
from netlift.readers.decoding.values import as_list, as_name, as_object, as_text, parse_embedded_json
from netlift.records import Call

_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`(?:[^`\\]|\\.)*+`?"""
# Strings and comments are matched so that a call is not looked for inside them.
_TOKEN = re.compile(
    rf"""\btools(?:\.(?P<tool>\w+)|\[["'](?P<quoted>[\w.-]+)["']\])\s*\("""
    rf"""|["']?\b(?P<name>cmd|command|session_id)["']?\s*:\s*(?P<value>{_STRING}|\d+)"""
    rf"|{_STRING}|//[^\n]*",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9a-cA-CeEfF][0-9a-fA-F]{3}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_HEADER = re.compile(r"Script (completed|failed|terminated|running with cell ID (\S+))\n(?:.*\n)?Output:\s*")
_OWN_FAULT = re.compile(r"(Uncaught )?(Syntax|Type|Reference|Range)Error\b")
# One that a script prints whole starts a line.
_REPORT = re.compile(r"^(?:[{\[].*|Exit code: -?\d+\nWall time: .*\nOutput:)$", re.MULTILINE)
_MAX_CALLS = 200


@dataclass
class Script:
    """A script's calls are known from its source and, in some rollouts, from records of what ran."""

    wrapper: Call
    calls: list[Call] = field(default_factory=list)
    # The calls in the source that no record or output has accounted for, and the sessions that they poll.
    open: list[tuple[Call, str | None]] = field(default_factory=list)
    output: str = ""
    recorded: set[str] = field(default_factory=set)
    ran_to_end: bool = True

    def plan(self, source: str) -> None:
        found: list[tuple[str, dict[str, str]]] = []
        for token in _TOKEN.finditer(source):
            if tool := token["tool"] or token["quoted"]:
                found.append((tool, {}))
            elif token["name"] and found:
                found[-1][1].setdefault(token["name"], _literal(token["value"]))
        for tool, arguments in found[:_MAX_CALLS]:
            call = self.add(tool, arguments if calls.is_shell(tool) else {"script": source[:2000]})
            self.open.append((call, arguments.get("session_id")))

    def add(self, tool: str, arguments: Any) -> Call:
        at = self.wrapper
        call = calls.new_call(tool, arguments, at.key, at.rank, at.position, at.ts, at.model, at.thread)
        self.calls.append(call)
        return call

    def take(self, tool: str, command: str | None, *, exactly: bool = False) -> Call | None:
        """The call in the source that a record is of."""
        alike = [each for each in self.open if _kind(each[0].tool) == _kind(tool)]
        # A command that the script computes has no text, or not the one that ran.
        computed = (each for each in alike if not exactly and "${" in (each[0].command or "${"))
        found = next((each for each in alike if each[0].command == command), None) or next(computed, None)
        if found:
            self.open = [each for each in self.open if each is not found]
        return found[0] if found else None

    def note(self, tool: str) -> None:
        self.recorded.add(_kind(tool))

    def has_records_of(self, tool: str) -> bool:
        return _kind(tool) in self.recorded

    def fail(self, error: str) -> None:
        """Gives the error that ended the script to the call that raised it, or else to the script."""
        self.ran_to_end = False
        if not _OWN_FAULT.match(error):
            if any(
                call.status in ("failed", "declined", "timeout") and _explains(call, error)
                for call in self.calls
            ):
                return
            waiting = [call for call, _ in self.open]
            named = [call for call in waiting if call.tool in error[:200]]
            if culprit := next(iter(named or waiting), None):
                self.open = [each for each in self.open if each[0] is not culprit]
                calls.give_result(
                    culprit, results.codex_result(culprit, error) or results.error_result(error)
                )
                return
        calls.give_result(self.wrapper, results.error_result(error))
        self.calls.append(self.wrapper)

    def ran(self) -> list[Call]:
        """The calls that were made. One with no record, where others of its kind have one, was not."""
        skipped = {
            id(call)
            for call, _ in self.open
            if call.output is None and (not self.ran_to_end or self.has_records_of(call.tool))
        }
        return [call for call in self.calls if id(call) not in skipped] or [self.wrapper]


def parse_output(text: str) -> tuple[str, str | None, str] | None:
    """A script's state, its cell's id if it still runs, and what it printed."""
    if text.startswith("[{"):
        parts = as_list(parse_embedded_json(text))
        text = "\n".join(as_text(as_object(part).get("text")) or "" for part in parts)
    header = _HEADER.match(text)
    return (header[1].split()[0], header[2], text[header.end() :]) if header else None


def reports(output: str) -> list[CallResult]:
    """The results of commands that a script printed with their status."""
    whole = parse_embedded_json(output)
    if whole is not output:
        return list(_reported(whole, 0))
    found: list[CallResult] = []
    lines = list(_REPORT.finditer(output))
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        if line[0].startswith("Exit"):
            printed = output[line.end() : following.start() if following else None].strip()
            found.append(results.exited(printed, int(line[0].split()[2][:10])))
        else:
            found += _reported(parse_embedded_json(line[0]), 0)
    return found


def _reported(value: Any, depth: int) -> Iterator[CallResult]:
    fields = as_object(value)
    if (code := results.as_exit_code(fields.get("exit_code"))) is not None:
        yield results.exited(as_text(fields.get("output")), code)
    elif "output" in fields and (running := as_name(fields.get("session_id"))):
        yield CallResult(as_text(fields["output"]) or "", running=running)
    elif depth < 3:
        for inner in as_list(value) or fields.values():
            yield from _reported(inner, depth + 1)


def _explains(call: Call, error: str) -> bool:
    """A command's exit code raises nothing in the script, except in the tool `shell_command`."""
    return call.exit_code is None or error.startswith("Exit code")


def _kind(tool: str) -> str:
    return "shell" if calls.is_shell(tool) else tool.replace("-", "_")


def _literal(text: str) -> str:
    if text[0].isdigit():
        return text
    return _ESCAPE.sub(
        lambda found: chr(int(found[1][1:], 16)) if found[1][1:] else _ESCAPED.get(found[1], found[1]),
        text[1:-1],
    )

"""Calls whose result comes in pieces: commands that are polled, and Codex's scripts."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import force_setattr

from netlift.readers.conversation import calls, results, scripts
from netlift.readers.conversation.results import CallResult
from netlift.readers.conversation.scripts import Script
from netlift.readers.decoding.values import as_name, as_object, as_text, first, parse_embedded_json
from netlift.records import Call, Mark, Message

# How far back the script of a command that ended late is looked for.
_RECENT_SCRIPTS = 50


class PendingCalls:
    """Is told of each call and each result of one thread, in order."""

    def __init__(self) -> None:
        # These two are by the call's `id()`. A poll is kept with its target, so that the id stays its own.
        self._scripts: dict[int, Script] = {}
        self._polls: dict[int, tuple[Call, str | None]] = {}
        self._recent: list[Script] = []
        self._cells: dict[str | None, Script] = {}
        self._running: dict[str | None, Call] = {}

    def start(self, call: Call, arguments: Any) -> None:
        if call.tool not in ("write_stdin", "wait", "exec") or call.is_shell:
            return
        named = as_object(parse_embedded_json(arguments))
        if call.tool == "exec":
            if type(source := first(named, "input", "code") or arguments) is str:
                script = self._scripts[id(call)] = Script(call)
                self._recent = [script, *self._recent[:_RECENT_SCRIPTS]]
                force_setattr(call, "malformed_arguments", False)
                script.plan(source)
                for inner, polled in script.open:
                    self.start(inner, {"session_id": polled} if inner.tool == "write_stdin" else None)
        elif call.tool == "write_stdin" or "cell_id" in named:
            force_setattr(call, "is_poll", True)
            self._polls[id(call)] = call, as_name(first(named, "session_id", "cell_id"))

    def finish(self, call: Call, result: CallResult) -> None:
        script, (_, awaited) = self._scripts.get(id(call)), self._polls.get(id(call), (None, None))
        script = script or (self._cells.get(awaited) if call.tool == "wait" else None)
        if script and (printed := scripts.parse_output(result.output or "")):
            calls.set_result(call, "", "ok")
            self._advance(script, *printed)
        elif script and call is script.wrapper and result.status != "ok":
            self._stop(script, result)
        elif call.is_poll and (result.exit_code is not None or result.running):
            calls.set_result(call, "", "ok")
            if (started := self._running.get(awaited)) and started.status is None:
                # Only the head and the tail are kept in the end, and many polls must not take quadratic time.
                so_far = started.output or ""
                so_far = so_far if len(so_far) < 2**17 else so_far[: 2**15] + so_far[-(2**15) :]
                calls.set_result(started, so_far + (result.output or ""), result.status, result.exit_code)
        else:
            calls.give_result(call, result)
            if result.running:
                self._running[result.running] = call

    def record(self, tool: str, arguments: Any, result: CallResult) -> None:
        """Takes the harness's record of a call that a script made."""
        if not self._recent:
            return
        latest = self._recent[0]
        command = calls.command_text(arguments) if calls.is_shell(tool) else None
        call = latest.take(tool, command, exactly=True)
        if call is None and command:
            running = (each for each in self._running.values() if each.command == command and not each.status)
            earlier = (each.take(tool, command, exactly=True) for each in self._recent[1:])
            call = next(running, None) or next(filter(None, earlier), None)
        call = call or latest.take(tool, command) or latest.add(tool, arguments)
        latest.note(tool)
        if command:
            force_setattr(call, "command", command)
        elif arguments is not None:
            force_setattr(call, "arguments", as_text(arguments))
        calls.give_result(call, result)

    def expand(self, events: Iterable[Message | Call | Mark]) -> list[Message | Call | Mark]:
        """The events, with the calls of each script in its place."""
        if not self._scripts:
            return list(events)
        return [
            inner
            for event in events
            for inner in (self._scripts[id(event)].ran() if id(event) in self._scripts else (event,))
        ]

    def _advance(self, script: Script, state: str, cell: str | None, printed: str) -> None:
        script.output = script.output[-(2**17) :] + printed
        if cell:
            self._cells[cell] = script
            return
        output, _, error = script.output.partition("Script error:\n")
        calls.set_result(script.wrapper, output, "ok")
        commands = [call for call, _ in script.open if call.is_shell or call.is_poll]
        reported = scripts.reports(output) if commands else []
        if script.has_records_of("shell"):
            # The commands that ended have their records.
            reported = [result for result in reported if result.running]
        elif len(commands) == 1 and commands[0].is_shell:
            # One call in a loop.
            commands += [script.add(commands[0].tool, commands[0].command) for _ in reported[1:200]]
        if len(reported) == len(commands) or (state != "completed" and len(reported) < len(commands)):
            for call, result in zip(commands, reported, strict=False):
                self.finish(call, result)
            done = set(map(id, commands[: len(reported)]))
            script.open = [each for each in script.open if id(each[0]) not in done or each[0].status is None]
        if state == "failed":
            script.fail(error or output)
        elif state == "terminated":
            self._stop(script, CallResult(output, "cancelled"))
        else:
            for call, _ in script.open:
                if call.output is None and not script.has_records_of(call.tool):
                    # A tool that fails raises an error, except that a command only returns its code.
                    shown = output if len(script.calls) == 1 else ""
                    calls.give_result(
                        call, CallResult(shown) if call.is_shell else results.read_result(call, shown)
                    )

    def _stop(self, script: Script, result: CallResult) -> None:
        calls.give_result(script.wrapper, result)
        if result.status == "failed":
            script.fail(result.output or "")
            return
        for call, _ in script.open:
            calls.give_result(call, result)

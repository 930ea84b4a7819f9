"""Copilot CLI's event logs, `events.jsonl`: one event of a session in each line."""

import re
from collections import defaultdict
from collections.abc import Iterator, Set
from typing import Any

from msgspec import Struct

from netlift.readers.conversation import calls
from netlift.readers.conversation.timeline import Timeline, amend, set_exit
from netlift.readers.conversation.usage import Usage
from netlift.readers.decoding.log import Format, Log
from netlift.readers.decoding.values import (
    as_count,
    as_list,
    as_name,
    as_object,
    as_string,
    as_time,
    dig,
    digest,
)
from netlift.readers.formats.copilot_cli.tokens import Bill
from netlift.records import MAIN_THREAD, Call, CallStatus, Message, Session

NAME = "copilot-cli"

_MARKER = re.compile(rb'"type"\s*:\s*"(session\.(start|resume)|(user|assistant)\.message)"')
# How the types begin that hold neither a prompt, a reply nor a call, apart from those that are read.
_QUIET = (
    "session.", "hook.", "subagent.", "skill.", "permission.", "external_tool.", "tool_search.",
    "assistant.turn_", "assistant.reasoning", "assistant.intent", "assistant.usage", "system.message",
    "tool.execution_p",
)  # fmt: skip
_POLLS = frozenset(("read_bash", "write_bash", "read_powershell", "write_powershell"))
_STOPS = frozenset(("stop_bash", "stop_powershell"))
_EXITED = re.compile(r"<[^<>\n]{0,120}?with exit code (-?[0-9]{1,10})>\s*\Z")
_RUNNING = re.compile(r"<command [^<>\n]{0,60}?(?:shellId|sessionId|id): ([\w.-]+)[^<>\n]*>\s*\Z")
_DECLINED = re.compile(r"The user (rejected|denied)|Permission (denied and could not|to \w+ .{0,200}denied)")
_ERROR_CODES: dict[str | None, CallStatus] = {
    "rejected": "declined", "denied": "declined", "timeout": "timeout", "cancelled": "cancelled",
    "aborted": "cancelled",
}  # fmt: skip
_COUNTS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")


class _Event(Struct, rename="camel", gc=False):
    type: str
    data: Any = None
    id: str | None = None
    timestamp: Any = None
    agent_id: str | None = None


class _Recording:
    """The events of one session."""

    def __init__(self, line: int, start: dict[str, Any], log: Log) -> None:
        self.line, self.start, self._log = line, start, log
        self._timeline = Timeline()
        self._seen: set[str] = set()
        self._thread = MAIN_THREAD
        self._models = {MAIN_THREAD: as_name(start.get("selectedModel"))}
        self._bills: defaultdict[str | None, Bill] = defaultdict(Bill)
        self._has_receipts = False
        # By the call's id, until its result comes.
        self._open: dict[str | None, tuple[Call, Any]] = {}
        self._users_own: set[str | None] = set()
        self._denied: set[str | None] = set()
        self._running: dict[str | None, Call] = {}

    def add(self, event: _Event) -> None:
        data, timeline, kind = as_object(event.data), self._timeline, event.type
        key = f"{event.id}:{event.timestamp}:{kind}" if event.id else digest(kind, event.timestamp, data)
        if key in self._seen:
            return
        self._seen.add(key)
        self._thread = event.agent_id or as_name(data.get("parentToolCallId")) or MAIN_THREAD
        # A fork copies its parent's events, whose ids are UUIDs.
        timeline.at(key, as_time(event.timestamp), self._thread, global_key=len(event.id or "") >= 32)
        call_id = as_name(data.get("toolCallId"))
        if kind == "user.message":
            self._prompt(data)
        elif kind == "assistant.message":
            self._reply(data)
        elif kind == "tool.user_requested":
            self._users_own.add(call_id)
        elif kind == "tool.execution_start":
            if call_id not in self._open and call_id not in self._users_own:
                self._call(as_name(data.get("toolName")), data, self._model(data))
        elif kind == "tool.execution_complete":
            self._result(call_id, data)
        elif kind == "permission.completed":
            self._permission(call_id, as_object(data.get("result")))
        elif kind == "system.notification":
            timeline.notice()
            if call := self._running.pop(as_name(dig(data, "kind", "shellId")), None):
                set_exit(call, call.output, dig(data, "kind", "exitCode"))
        elif kind == "abort":
            self._abort(data)
        elif kind == "session.error":
            timeline.mark("api_error", as_string(data.get("message")))
        else:
            self._note(kind, data)

    def _note(self, kind: str, data: dict[str, Any]) -> None:
        if kind in ("session.model_change", "session.resume"):
            chosen = as_name(data.get("newModel") or data.get("selectedModel"))
            self._models[self._thread] = chosen or self._models.get(self._thread)
        elif kind == "subagent.started":
            own = as_name(data.get("toolCallId")) if self._thread == MAIN_THREAD else self._thread
            self._models[own or kind] = as_name(data.get("model"))
        elif kind == "session.usage_record":
            self._has_receipts = True
            self._bills[as_name(dig(data, "usage", "model"))].add(_counts(data))
        elif kind == "session.shutdown" and not self._has_receipts:
            for model, metrics in as_object(data.get("modelMetrics")).items():
                requests = as_count(dig(metrics, "requests", "count")) or 0
                self._bills[as_name(model)].add_shutdown([*_counts(metrics), requests])
        else:
            # A name with a dot is not printed, since it might be an address.
            name = kind.replace(".", ":")
            self._log.pass_over(name, (name,) if kind.startswith(_QUIET) else ())

    def _model(self, data: dict[str, Any]) -> str | None:
        model = self._models[self._thread] = as_name(data.get("model")) or self._models.get(self._thread)
        return None if model == "auto" else model

    def _prompt(self, data: dict[str, Any]) -> None:
        source, text = as_string(data.get("source")), as_string(data.get("content"))
        if (
            data.get("isAutopilotContinuation")
            or source not in ("", "user")
            or text.startswith("<skill-context")
        ):
            self._timeline.notice(text if source.startswith(("schedule", "command")) else None)
        else:
            self._timeline.prompt(text, len(as_list(data.get("attachments"))))

    def _reply(self, data: dict[str, Any]) -> None:
        model, written = self._model(data), as_count(data.get("outputTokens"))
        replies = self._bills[model].replies
        if data.get("chunkIndex") and replies and replies[-1].output_tokens == written:
            written = None
        text = as_string(data.get("content")).strip()
        replies.append(self._timeline.reply(text, model, Usage(output_tokens=written)))
        for request in map(as_object, as_list(data.get("toolRequests"))):
            self._call(as_name(request.get("name")), request, model)

    def _call(self, tool: str | None, request: dict[str, Any], model: str | None) -> None:
        call_id, arguments = as_name(request.get("toolCallId")), request.get("arguments")
        call = self._timeline.call(tool, arguments, model, call_id)
        amend(call, is_poll=tool in _POLLS)
        self._open[call_id] = call, arguments

    def _permission(self, call_id: str | None, answer: dict[str, Any]) -> None:
        if as_string(answer.get("kind")).startswith("denied"):
            self._denied.add(call_id)
            if call := self._timeline.waiting(call_id):
                calls.set_result(call, None, "declined")
            if words := as_string(answer.get("feedback")):
                self._timeline.prompt(words)

    def _abort(self, data: dict[str, Any]) -> None:
        for call, _ in self._open.values():
            if self._thread in (MAIN_THREAD, call.thread):
                calls.set_result(call, None, call.status or "cancelled")
        if "limit" not in as_string(data.get("reason")):
            self._timeline.mark("interruption")

    def _result(self, call_id: str | None, data: dict[str, Any]) -> None:
        _, arguments = self._open.pop(call_id, (None, None))
        if (call := self._timeline.take(call_id)) is None:
            return
        self._name_model(call, as_name(data.get("model")))
        if data.get("success") is False:
            output = as_string(dig(data, "error", "message")) or as_string(dig(data, "result", "content"))
            declined = call_id in self._denied or _DECLINED.match(output)
            status = "declined" if declined else _ERROR_CODES.get(as_name(dig(data, "error", "code")))
            calls.set_result(call, output, status or call.status or "failed")
            if call.is_shell and call.status == "failed" and (exited := _EXITED.search(output[-200:])):
                set_exit(call, output, int(exited[1]))
            return
        output = as_string(dig(data, "result", "content"))
        calls.set_result(call, output, "ok")
        shell = as_name(dig(arguments, "shellId") or dig(arguments, "sessionId"))
        stated = [dig(part, "exitCode") for part in as_list(dig(data, "result", "contents"))]
        exited = _EXITED.search(output[-200:])
        code = int(exited[1]) if exited else next((each for each in stated if each is not None), None)
        if call.is_shell:
            set_exit(call, output, code)
            if code is None:
                running = _RUNNING.search(output[-400:])
                self._running[running[1] if running else shell or call.key] = call
        elif call.is_poll and code is not None and shell in self._running:
            set_exit(self._running.pop(shell), output, code)
        elif call.tool in _STOPS and (stopped := self._running.pop(shell, None)):
            calls.set_result(stopped, stopped.output, "cancelled")

    def _name_model(self, call: Call, model: str | None) -> None:
        """Older versions name the model only in a call's result."""
        if model is None or call.model == model:
            return
        self._models[call.thread] = model
        replies = self._bills[call.model].replies
        if replies and replies[-1].key == call.key:
            amend(replies[-1], model=model)
            self._bills[model].replies.append(replies.pop())
        amend(call, model=model)

    def session(self) -> Iterator[Session]:
        timeline = self._timeline
        unnamed = self._bills.pop(None, None)
        if unnamed and len(self._bills) == 1:
            ((model, bill),) = self._bills.items()
            bill.replies[:0], bill.covered = unnamed.replies, bill.covered + len(unnamed.replies)
            for event in timeline.events:
                if event.model is None and (isinstance(event, Call) or _is_reply(event)):
                    amend(event, model=model)
        for model, bill in self._bills.items():
            if any(bill.totals):
                replies = bill.replies if self._has_receipts else bill.replies[: bill.covered]
                if not replies:
                    timeline.at(f"usage:{model}", None, "usage")
                bill.share_out(replies or [timeline.reply(None, model)])
        if not timeline.events:
            return
        context, folder = as_object(self.start.get("context")), self._log.folder
        repository = as_name(context.get("repository"))
        host = as_name(context.get("repositoryHost")) or "github.com"
        # Without its first event, a session is known by its folder.
        named = folder.name if folder and self._log.stem == "events" else self._log.stem
        yield timeline.session(
            as_name(self.start.get("sessionId")) or named or NAME, NAME, self.line,
            started_at=as_time(self.start.get("startTime")), folder=as_name(context.get("cwd")),
            remote=repository and f"https://{host}/{repository}", branch=as_name(context.get("branch")),
            harness_version=as_name(self.start.get("copilotVersion")),
            components={"harness": "copilot-chat" if "vscodeVersion" in self.start else NAME},
        )  # fmt: skip


def _is_reply(event: object) -> bool:
    return isinstance(event, Message) and event.author == "agent"


def _counts(holder: Any) -> list[int]:
    return [as_count(dig(holder, "usage", name)) or 0 for name in _COUNTS]


def _claims(keys: Set[str]) -> bool:
    return {"type", "data", "timestamp"} <= keys


def _read(log: Log) -> Iterator[Session]:
    recording = _Recording(1, {}, log)
    for line, event in log.pruned_records(_Event):
        if event.type != "session.start":
            recording.add(event)
        elif dig(event.data, "sessionId") != recording.start.get("sessionId"):
            yield from recording.session()
            recording = _Recording(line, as_object(event.data), log)
    yield from recording.session()


FORMATS = (Format(NAME, _claims, _read, order=33, marker=_MARKER),)

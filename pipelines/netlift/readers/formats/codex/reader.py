"""Codex CLI rollouts: one thread in each file, which a fork begins by replaying its parent."""

import re
from collections import Counter
from collections.abc import Iterator, Set
from typing import Any

from msgspec.structs import force_setattr, replace

from netlift.readers.conversation import calls, harness_text
from netlift.readers.conversation.pending import PendingCalls
from netlift.readers.conversation.tool_parts import text_of
from netlift.readers.conversation.usage import Usage, service_tier, with_usage
from netlift.readers.decoding.log import Format, Log
from netlift.readers.decoding.values import as_name, as_object, as_time, digest, parse_embedded_json
from netlift.readers.formats.codex.history import Replay, Tokens
from netlift.readers.formats.codex.results import Ending, parse_ending, parse_output
from netlift.readers.formats.codex.schema import BOOKKEEPING, Action, Item, Line
from netlift.records import MAIN_THREAD, Author, Call, Mark, Message, Session

NAME = "codex"

_ENVELOPE = frozenset(("timestamp", "type", "payload"))
_CALLS = frozenset(("function_call", "custom_tool_call", "local_shell_call", "tool_call"))
_OUTPUTS = frozenset(("function_call_output", "custom_tool_call_output", "tool_result"))
_HARNESS = re.compile(r"\s*(<[a-z_ ]{4,40}>|# AGENTS\.md instructions|Warning: )")
_REPLAYED = "replayed"
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)


class _Rollout:
    def __init__(self, header: Item, started_at: int | None, line: int, log: Log) -> None:
        self.id = as_name(header.id) or log.stem or "session"
        spawn = as_object(as_object(as_object(header.source).get("subagent")).get("thread_spawn"))
        is_child = "subagent" in as_object(header.source)
        parent = header.session_id if header.session_id != header.id else None
        parent = parent or header.parent_thread_id or spawn.get("parent_thread_id") or header.forked_from_id
        self._session_id = (is_child and as_name(parent)) or self.id
        self._thread = self.id if is_child else MAIN_THREAD
        scripted = header.source in ("exec", "mcp") and log.source.user_role != "human"
        self._author: Author = "parent" if is_child else "harness" if scripted else "human"
        self._started_at, self._line = started_at, line
        self._folder, self._git = as_name(header.cwd), as_object(header.git)
        self._version = as_name(header.cli_version)
        self.replay = Replay(
            self.id, as_time(header.timestamp) or started_at, inherits=bool(header.forked_from_id or spawn)
        )
        self.events: list[Message | Call | Mark] = []
        self._rank = started_at or 0
        self._keys: Counter[Any] = Counter()
        self._model: str | None = None
        self._tier: str | None = None
        self._tokens = Tokens()
        # A prompt is written twice, as an event and as an item. Only items also hold the harness's text.
        self._prompt_items: list[Message] = []
        self._has_prompt_events = False
        self._calls: dict[str | None, Call] = {}
        self._pending = PendingCalls()
        self._ended: list[tuple[Call, Ending]] = []

    def add(self, line: Line, item: Item) -> str | None:
        """Takes a record. If it held nothing, returns its type."""
        kind = item.type
        if line.type == "turn_context":
            self._model = as_name(item.model) or self._model
            self._folder = self._folder or as_name(item.cwd)
        if settings := as_object(item.thread_settings):
            self._tier = service_tier(settings.get("service_tier"))
        elif item.service_tier:
            self._tier = service_tier(item.service_tier)
        if self.replay.covers(line, item):
            if item.info:
                self._tokens.skip(item.info)
            return _REPLAYED
        if kind == "token_count":
            self._usage(line, self._tokens.from_count(item.info) if item.info else None)
        elif line.type == "token_usage_record" and item.usage:
            self._usage(line, self._tokens.from_record(item.usage, item.response_id))
        elif kind in _CALLS:
            self._call(line, item)
        elif kind in _OUTPUTS:
            self._output(item)
        elif kind == "message" and item.role == "assistant":
            self.events.append(
                Message(**self._place(line), model=self._model, author="agent", text=_text(item))
            )
        elif kind == "message" and item.role == "user":
            if not self._has_prompt_events and not _HARNESS.match(text := _text(item) or "<none>"):
                self._prompt_items.append(self._prompt(line, text, 0, "item"))
        elif kind == "user_message" and item.kind in (None, "plain"):
            self._has_prompt_events = True
            attachments = len(item.images or ()) + len(item.local_images or ())
            self.events.append(self._prompt(line, item.message or "", attachments, "event"))
        elif kind == "item_completed" and item.item and item.item.type == "UserMessage":
            self._has_prompt_events = True
            parts = item.item.content if isinstance(item.item.content, list) else ()
            attachments = sum("image" in part.type for part in parts)
            self.events.append(self._prompt(line, _text(item.item) or "", attachments, "event"))
        elif ending := parse_ending((action := item.item or item).type, action):
            if call := self._calls.get(action.id if item.item else item.call_id):
                self._ended.append((call, ending))
            elif action.source != "user_shell":
                self._pending.record(ending.tool, ending.arguments, ending.result)
        elif kind == "turn_aborted" and item.reason == "interrupted" and self._author == "human":
            self.events.append(Mark(**self._place(line), mark="interruption"))
        elif kind in ("error", "stream_error"):
            self.events.append(Mark(**self._place(line), mark="api_error", text=item.message))
        elif line.type != "turn_context":
            return (item.item or item).type or line.type or line.record_type or "other"
        return None

    def _place(self, line: Line) -> dict[str, Any]:
        ts = self._time(line)
        key, position = self._key(ts), len(self.events)
        return {"key": key, "rank": self._rank, "position": position, "ts": ts, "thread": self._thread}

    def _time(self, line: Line) -> int | None:
        ts = as_time(line.timestamp)
        if ts is not None and ts > self._rank:
            self._rank = ts
        return ts

    def _key(self, stem: Any) -> str:
        count = self._keys[stem] = self._keys.get(stem, 0) + 1
        return f"{self._thread}:{stem}:{count}"

    def _prompt(self, line: Line, text: str, attachments: int, copy: str) -> Message:
        if text.lstrip().startswith("# ") and (request := _REQUEST.search(text)):
            text = text[request.end() :]
        text, ts = text.strip(), self._time(line)
        words = harness_text.typed_text(text)
        author = self._author if words or attachments else "harness"
        words = words or harness_text.request_text(text)
        # Both copies get one key, since a file can be landed between the two.
        self._keys[copy, stem := digest(text)] += 1
        return Message(
            key=f"{self._thread}:{stem}:{self._keys[copy, stem]}", rank=self._rank,
            position=len(self.events), ts=ts, thread=self._thread, author=author, text=words or None,
            attachments=attachments,
        )  # fmt: skip

    def _usage(self, line: Line, used: Usage | None) -> None:
        if used:
            reply = Message(**self._place(line), model=self._model, author="agent", service_tier=self._tier)
            self.events += with_usage(reply, used)

    def _call(self, line: Line, item: Item) -> None:
        tool = item.name or as_name(as_object(item.function).get("name"))
        tool = tool or ("local_shell" if item.action else "unknown")
        arguments, ts = item.arguments or item.input or item.action, self._time(line)
        call = calls.new_call(
            tool, arguments, self._key(ts), self._rank, len(self.events), ts, self._model, self._thread
        )
        self._pending.start(call, arguments)
        self._calls[item.call_id] = call
        self.events.append(call)

    def _output(self, item: Item) -> None:
        if (call := self._calls.get(item.call_id)) is None or call.output is not None:
            return
        text = text_of(item.result if item.output is None else item.output) or ""
        self._pending.finish(call, parse_output(call, text))
        if call.tool == "spawn_agent":
            force_setattr(call, "subagent", as_name(as_object(parse_embedded_json(text)).get("agent_id")))

    def session(self) -> Session:
        for call, ending in self._ended:
            _correct(call, ending)
        events = self._pending.expand(self.events)
        if self._prompt_items and not self._has_prompt_events:
            ordered = sorted([*self._prompt_items, *events], key=lambda event: event.position)
            events = [replace(event, position=position) for position, event in enumerate(ordered)]
        attended = self._author == "human"
        return Session(
            session_id=self._session_id,
            source_format=NAME,
            events=tuple(events),
            line=self._line,
            absorbs=() if self._session_id == self.id else (self.id,),
            started_at=self._started_at,
            folder=self._folder,
            remote=as_name(self._git.get("repository_url")),
            branch=as_name(self._git.get("branch")),
            components={"harness": NAME},
            harness_version=self._version,
            shows_feedback=attended,
            shows_interruptions=attended,
            shows_calls=True,
        )


def _text(item: Action) -> str | None:
    if isinstance(item.content, list):
        return "\n\n".join(part.text for part in item.content if part.text) or None
    return item.content


def _correct(call: Call, ending: Ending) -> None:
    """Adds what only the harness's record tells: an MCP error, or the end of a command never polled."""
    result = ending.result
    if call.is_poll or call.exit_code is not None or result.status is None:
        return
    if result.status == "declined" or (not call.is_shell and call.status in (None, "ok")):
        calls.set_result(call, call.output or result.output, result.status)
    elif call.status in (None, "failed") and result.exit_code is not None:
        output = call.output if call.status else result.output or call.output
        calls.set_result(call, output, result.status, result.exit_code)
    elif result.status == "ok" and call.status == "failed" and ending.tool.startswith("mcp__"):
        calls.set_result(call, call.output, "ok")


def _claims(keys: Set[str]) -> bool:
    # Other event logs have such an envelope too, but with fields of their own beside it.
    return keys - {"ordinal"} == _ENVELOPE or (
        {"id", "timestamp", "instructions"} <= keys <= {"id", "timestamp", "instructions", "git"}
    )


def _read(log: Log) -> Iterator[Session]:
    rollout: _Rollout | None = None
    for number, line in log.pruned_records(Line):
        item = line.payload or line
        if line.type == "session_meta" or (not line.type and line.id):
            if rollout is None:
                rollout = _Rollout(item, as_time(line.timestamp), number, log)
            elif item.id != rollout.id and not rollout.events:
                # The first header is the file's own. Another straight after it opens the parent's history.
                rollout.replay.open(line)
            continue
        if rollout is None:
            # The header is lost, but a rollout's name ends with its id.
            rollout = _Rollout(Item(id=log.stem[-36:]), None, number, log)
        if kind := rollout.add(line, item):
            (log.ignore if kind in BOOKKEEPING or kind == _REPLAYED else log.unknown)(kind)
    if rollout and (session := rollout.session()).events:
        yield session


FORMATS = (Format(NAME, _claims, _read, order=20, version=0),)

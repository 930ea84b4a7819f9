"""Codex CLI rollouts: one thread in each file, which a fork begins by replaying its parent."""

import re
from collections import Counter
from collections.abc import Iterator, Set
from typing import Any

import msgspec
from msgspec.structs import force_setattr, replace

from netlift.readers.conversation import calls, chat
from netlift.readers.decoding.log import Format, Log
from netlift.readers.decoding.values import as_name, as_object, as_text, as_time, digest, parse_embedded_json
from netlift.readers.formats.codex.results import parse_result
from netlift.readers.formats.codex.schema import Completed, Counts, Item, Line, TokenInfo
from netlift.records import MAIN_THREAD, Author, Call, Mark, Message, Session

NAME = "codex"

_ENVELOPE = frozenset(("timestamp", "type", "payload"))
_CALLS = frozenset(("function_call", "custom_tool_call", "local_shell_call", "tool_call"))
_OUTPUTS = frozenset(("function_call_output", "custom_tool_call_output", "tool_result"))
_HARNESS = re.compile(r"\s*(<[a-z_ ]{4,40}>|# AGENTS\.md instructions|Warning: )")
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_UUID7 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")
_SPAWNED = "You are the newly spawned agent"
# A replay is written at once. Without ids that tell the time, the first pause ends it.
_REPLAY_PAUSE = 500_000


class _Replay:
    """Detects the records that a fork copied from its parent. They have new timestamps."""

    def __init__(self, thread_id: str) -> None:
        self.active = False
        self._forked_at = thread_id[:13] if _UUID7.match(thread_id) else None
        self._by_id = False
        self._written: int | None = None

    def covers(self, line: Line, item: Item) -> bool:
        if self._forked_at and item.turn_id and _UUID7.match(item.turn_id):
            self._by_id = True
            self.active = item.turn_id[:13] < self._forked_at
        elif self.active and not self._by_id and (ts := as_time(line.timestamp)) is not None:
            self.active = ts - (self._written or ts) < _REPLAY_PAUSE
            self._written = ts
        if self.active and type(item.output) is str and item.output.startswith(_SPAWNED):
            self.active = False
            return True
        return self.active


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
        self.replay = _Replay(self.id) if header.forked_from_id else None
        self.events: list[Message | Call | Mark] = []
        self._rank = started_at or 0
        self._keys: Counter[Any] = Counter()
        self._model: str | None = None
        self._total: Counts | None = None
        # A prompt is written twice, as an event and as an item. Only items also hold the harness's text.
        self._prompt_items: list[Message] = []
        self._has_prompt_events = False
        self._calls: dict[str | None, Call] = {}
        self._running: dict[str, Call] = {}
        self._polled: dict[str, str] = {}
        self._ended: dict[str, Item | Completed] = {}

    def add(self, line: Line, item: Item) -> bool:
        """Takes a record, and says whether it held anything."""
        kind = item.type
        if line.type == "turn_context":
            self._model = as_name(item.model) or self._model
            self._folder = self._folder or as_name(item.cwd)
        if self.replay and self.replay.covers(line, item):
            if item.info:
                self._total = item.info.total_token_usage
            return False
        if kind == "token_count":
            if item.info:
                self._tokens(line, item.info)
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
        elif kind == "exec_command_end" or (item.item and item.item.type == "CommandExecution"):
            call = self._calls.get(item.item.id if item.item else item.call_id)
            if call and call.exit_code is None:
                self._ended[call.key] = item.item or item
        elif kind == "turn_aborted" and item.reason == "interrupted" and self._author == "human":
            self.events.append(Mark(**self._place(line), mark="interruption"))
        elif kind in ("error", "stream_error"):
            self.events.append(Mark(**self._place(line), mark="api_error", text=item.message))
        else:
            return line.type == "turn_context"
        return True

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
        if text.startswith("# ") and (request := _REQUEST.search(text)):
            text = text[request.end() :]
        text, ts = text.strip(), self._time(line)
        # Both copies get one key, since a file can be landed between the two.
        self._keys[copy, stem := digest(text)] += 1
        return Message(
            key=f"{self._thread}:{stem}:{self._keys[copy, stem]}", rank=self._rank,
            position=len(self.events), ts=ts, thread=self._thread, author=self._author, text=text or None,
            attachments=attachments,
        )  # fmt: skip

    def _tokens(self, line: Line, info: TokenInfo) -> None:
        total, before = info.total_token_usage, self._total or Counts()
        if total is not None and total == before:
            return
        self._total = total
        if used := info.last_token_usage:
            sent, written, cached = used.input_tokens, used.output_tokens, used.cached_input_tokens
        elif total:
            sent, cached, written = (
                max((now or 0) - (then or 0), 0)
                for now, then in zip(*map(msgspec.structs.astuple, (total, before)), strict=True)
            )
        else:
            return
        ts = self._time(line)
        self.events.append(
            Message(
                key=self._key(ts), rank=self._rank, position=len(self.events), ts=ts, thread=self._thread,
                model=self._model, author="agent", input_tokens=sent and max(sent - (cached or 0), 0),
                output_tokens=written, cache_read_tokens=cached,
            )
        )  # fmt: skip

    def _call(self, line: Line, item: Item) -> None:
        tool = item.name or as_name(as_object(item.function).get("name"))
        tool = tool or ("local_shell" if item.action else "unknown")
        arguments, ts = item.arguments or item.input or item.action, self._time(line)
        call = calls.new_call(
            tool, arguments, self._key(ts), self._rank, len(self.events), ts, self._model, self._thread
        )
        if tool == "write_stdin":
            force_setattr(call, "is_poll", True)
            self._polled[call.key] = str(as_object(parse_embedded_json(arguments)).get("session_id"))
        self._calls[item.call_id] = call
        self.events.append(call)

    def _output(self, item: Item) -> None:
        if (call := self._calls.get(item.call_id)) is None or call.output is not None:
            return
        text = chat.text_of(item.result if item.output is None else item.output) or ""
        end = parse_result(text, call)
        if text.startswith("failed to parse function arguments"):
            force_setattr(call, "malformed_arguments", True)
        if call.is_poll:
            reported = end.exit_code is not None or end.running is not None
            calls.set_result(call, "" if reported else end.output, "ok" if reported else end.status)
            started = self._running.get(self._polled[call.key])
            if started and started.status is None and reported:
                # Only the head and the tail are kept in the end, and many polls must not take quadratic time.
                so_far = started.output or ""
                so_far = so_far if len(so_far) < 2**17 else so_far[: 2**15] + so_far[-(2**15) :]
                calls.set_result(started, so_far + end.output, end.status, end.exit_code)
            return
        calls.set_result(call, end.output, end.status, end.exit_code if call.is_shell else None)
        if end.running:
            self._running[end.running] = call

    def session(self) -> Session:
        events = self.events
        for call in events if self._ended else ():
            # The harness also notes the end of a command that the agent never polled again.
            end = self._ended.get(call.key)
            if end and end.exit_code is not None and type(call) is Call and call.exit_code is None:
                if end.status == "declined":
                    calls.set_result(call, call.output, "declined")
                elif call.status in (None, "failed"):
                    output = call.output if call.status else _aggregated(end) or call.output
                    calls.set_result(call, output, "failed" if end.exit_code else "ok", end.exit_code)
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
            shows_feedback=attended,
            shows_interruptions=attended,
            shows_calls=True,
        )


def _text(item: Item | Completed) -> str | None:
    if isinstance(item.content, list):
        return "\n\n".join(part.text for part in item.content if part.text) or None
    return item.content


def _aggregated(end: Item | Completed) -> str | None:
    try:
        return as_text(msgspec.json.decode(end.aggregated_output))
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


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
                rollout.replay = rollout.replay or _Replay(rollout.id)
                rollout.replay.active = True
                rollout.replay.covers(line, item)
            continue
        if rollout is None:
            # The header is lost, but a rollout's name ends with its id.
            rollout = _Rollout(Item(id=log.stem[-36:]), None, number, log)
        if not rollout.add(line, item):
            replayed = rollout.replay and rollout.replay.active
            log.ignore("replayed" if replayed else item.type or line.type or line.record_type or "other")
    if rollout and (session := rollout.session()).events:
        yield session


FORMATS = (Format(NAME, _claims, _read, order=20, version=0),)

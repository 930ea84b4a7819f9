"""Gemini CLI recordings: one document, or JSON Lines that add, replace and rewind messages."""

import re
from collections.abc import Iterable, Iterator, Set
from hashlib import sha256
from itertools import chain, islice
from typing import Any

from msgspec import Struct, field
from msgspec.structs import force_setattr

from netlift.readers.conversation import calls, chat
from netlift.readers.conversation.harness_text import typed_text
from netlift.readers.conversation.results import CallResult, gemini_command
from netlift.readers.conversation.tool_parts import text_of
from netlift.readers.decoding.coercion import key_normalizer
from netlift.readers.decoding.log import Format, Log
from netlift.readers.decoding.pruning import Tokens, pruned
from netlift.readers.decoding.values import as_list, as_name, as_object, as_text, as_time, digest
from netlift.records import MAIN_THREAD, Author, Call, Mark, Message, Session

NAME = "gemini-cli"

_HARNESS = re.compile(
    r"System: |<(session_context|hook_context|state_snapshot)>|/[a-z][\w:-]*(\s|$)|This is the Gemini CLI\."
    r"|I ran the following shell command:"
)
_REFERENCED = "--- Content from referenced files"
_DECLINED = re.compile(
    r"Command rejected|denied by policy|is blocked|is not allowed|User (did not allow|denied)"
    r"|execution blocked"
)
_NOTICES = ("info", "warning", "error")
# An absolute path in JSON text, with whatever follows it on its line.
_PATH = re.compile(r'(?:(?<![\w./])/|\b[A-Za-z]:\\\\)(?:[^"\\]|\\\\){1,250}')
_MOST_PATHS = 300
_canonical_key = key_normalizer(
    "sessionId projectHash startTime kind messages turns $set $rewindTo id type timestamp content "
    "displayContent text inlineData model tokens input output cached thoughts toolCalls name args command "
    "file_path status result functionResponse response error agentId tool"
)


class _Counts(Struct, gc=False):
    input: Tokens = None
    output: Tokens = None
    cached: Tokens = None
    thoughts: Tokens = None
    tool: Tokens = None


class _ToolCall(Struct, gc=False):
    id: Any = None
    agent_id: Any = field(name="agentId", default=None)
    name: str = "unknown"
    args: Any = None
    result: Any = None
    status: str | None = None
    timestamp: Any = None


class _Entry(Struct, rename="camel", gc=False):
    id: str | None = None
    type: str | None = None
    timestamp: Any = None
    content: Any = None
    display_content: Any = None
    model: str | None = None
    tokens: _Counts | None = None
    tool_calls: list[_ToolCall] | None = None
    is_qwen: bool = False

    def __post_init__(self) -> None:
        # Qwen Code began as a fork, and its first recordings differ only in this word.
        if self.type == "qwen":
            self.type, self.is_qwen = "gemini", True


class _Header(_Entry, gc=False):
    session_id: str | None = None
    project_hash: Any = None
    start_time: Any = None
    kind: str | None = None
    messages: list[_Entry] | None = None


class _Line(_Header, gc=False):
    patch: _Header | None = field(name="$set", default=None)
    rewind_to: str | None = field(name="$rewindTo", default=None)


def _claims(keys: Set[str]) -> bool:
    return {"sessionId", "projectHash"} <= keys or {
        "sessionId",
        "startTime",
        "lastUpdated",
        "messages",
    } <= keys


def _claims_other_spelling(keys: Set[str]) -> bool:
    # Stricter, since a team's own records may well have a `session_id`, a `start_time` and `messages`.
    spelled = set(map(_canonical_key, keys))
    return {"sessionId", "projectHash", "startTime"} <= spelled and "turns" not in spelled


def _with_canonical_keys(value: Any) -> Any:
    if type(value) is dict:
        return {_canonical_key(key): _with_canonical_keys(item) for key, item in value.items()}
    return list(map(_with_canonical_keys, value)) if type(value) is list else value


def _lines_in_other_spelling(log: Log) -> Iterator[tuple[int, _Line]]:
    for number, fields in log.records(dict[str, Any]):
        if line := pruned(_with_canonical_keys(fields), _Line, lambda name: log.ignore(f"unreadable:{name}")):
            yield number, line
        else:
            log.reject(number, "the record does not fit Gemini CLI's format")


class _Recording:
    """A session's messages. Gemini CLI writes them again, with new ids, when it masks or compresses them."""

    def __init__(self) -> None:
        self.entries: dict[str, _Entry] = {}
        # The ids that are no longer messages: rewound ones, and copies, each with its original if known.
        self.withdrawn: dict[str, str | None] = {}

    def add(self, entry: _Entry) -> None:
        key = entry.id or _content_key(entry)
        if key not in self.withdrawn:
            self.entries[key] = entry

    def rewind(self, key: str) -> None:
        key = self.withdrawn.get(key) or key
        while key in self.entries:
            self.withdrawn[self.entries.popitem()[0]] = None

    def set_history(self, listed: list[_Entry]) -> None:
        """Adds what is new in a list that replaces the history. What it leaves out still happened."""
        history = {entry.id or _content_key(entry): entry for entry in listed}
        keys = list(self.entries)
        left_out = [key for key in keys if key not in history and self.entries[key].type not in _NOTICES]
        # A copy is either not recorded yet, or was recorded after all that it replaces.
        latest = keys[keys.index(left_out[-1]) + 1 :] if left_out else []
        settled = set(keys) - (
            set(latest) if not any(_is_answer(self.entries[key]) for key in latest) else set()
        )
        fresh = [key for key in history if key not in settled and key not in self.withdrawn]
        # A copied reply has neither a model nor tokens, and all before it was copied with it.
        copied = max((place for place, key in enumerate(fresh) if _is_copied_reply(history[key])), default=-1)
        originals = {(self.entries[key].type, _text(self.entries[key].content)): key for key in left_out}
        for place, key in enumerate(fresh):
            entry = history[key]
            original = originals.get((entry.type, _text(entry.content)))
            if not _is_answer(entry) and (original or place <= copied):
                self.entries.pop(key, None)
                self.withdrawn[key] = original
        for key, entry in history.items():
            # The recorded message stays if it is whole, since masking cuts the exit codes out of results.
            if not (known := self.entries.get(key)) or _wholeness(entry) > _wholeness(known):
                self.add(entry)


def _is_answer(entry: _Entry) -> bool:
    return entry.type == "gemini" and bool(entry.model or entry.tokens or entry.tool_calls)


def _is_copied_reply(entry: _Entry) -> bool:
    return entry.type == "gemini" and type(entry.content) is list and not _is_answer(entry)


def _wholeness(entry: _Entry) -> int:
    return bool(entry.tokens) + sum(1 + bool(call.result) for call in entry.tool_calls or ())


def _text(content: Any) -> str | None:
    return _words(content).text


def _words(content: Any) -> chat.ChatMessage:
    return chat.parse_message({"role": "assistant", "content": content}) or chat.ChatMessage("assistant")


def _read(lines: Iterator[tuple[int, _Line]], log: Log) -> Iterator[Session]:
    header, first_line, recording = _Line(), 1, _Recording()
    for number, line in lines:
        if line.session_id and line.session_id != header.session_id:
            if header.session_id:
                yield _session(header, recording, first_line, log)
                recording = _Recording()
            header, first_line = line, number
        if line.rewind_to is not None:
            recording.rewind(line.rewind_to)
        elif line.type:
            recording.add(line)
        elif listed := (line.patch or line).messages:
            recording.set_history(listed)
        elif line.patch:
            log.ignore("update")
        elif not line.session_id:
            log.unknown("other")
    if header.session_id or recording.entries:
        yield _session(header, recording, first_line, log)


def _content_key(entry: _Entry) -> str:
    return digest(entry.timestamp, entry.type, entry.content)


def _session(header: _Header, recording: _Recording, line: int, log: Log) -> Session:
    session_id, started_at = as_name(header.session_id) or log.stem or "session", as_time(header.start_time)
    attended = header.kind != "subagent"
    thread = MAIN_THREAD if attended else session_id
    events: list[Message | Call | Mark] = []
    rank = 0
    for key, entry in recording.entries.items():
        ts = as_time(entry.timestamp)
        rank = max(rank, ts or 0)
        place: dict[str, Any] = {
            "key": key,
            "rank": rank,
            "position": len(events),
            "ts": ts,
            "thread": thread,
        }
        shown = entry.display_content if entry.type == "user" and entry.display_content else entry.content
        words = _words(shown)
        text = words.text or ""
        if entry.type == "user":
            text = typed_text(text.partition(_REFERENCED)[0])
            typed = (text or words.attachments) and not words.results and not _HARNESS.match(text)
            author: Author = "harness" if not typed else "human" if attended else "parent"
            kept = (text or None) if typed else None
            events.append(Message(**place, author=author, text=kept, attachments=words.attachments))
        elif entry.type == "gemini":
            model = as_name(entry.model)
            events.append(Message(**place, model=model, author="agent", text=text or None, **_usage(entry)))
            for given in entry.tool_calls or ():
                called_at = as_time(given.timestamp) or ts
                call = calls.new_call(
                    given.name, given.args, key, rank, len(events), called_at, model, thread
                )
                calls.give_result(call, _result(call, given))
                force_setattr(call, "subagent", as_name(given.agent_id))
                events.append(call)
        elif entry.type == "info" and text.startswith("Request cancelled"):
            events.append(Mark(**place, mark="interruption"))
        elif entry.type == "error" and "API Error" in text[:40]:
            events.append(Mark(**place, mark="api_error", text=text))
        else:
            (log.ignore if entry.type in _NOTICES else log.unknown)(entry.type or "other")
    return Session(
        session_id=session_id,
        source_format=NAME,
        events=tuple(events),
        line=line,
        absorbs=tuple(
            sorted({each.subagent for each in events if type(each) is Call and each.subagent} - {session_id})
        ),
        withdrawn=tuple(recording.withdrawn),
        started_at=started_at,
        folder=_folder(header, recording.entries.values()),
        folder_hash=as_name(header.project_hash),
        components={
            "harness": "qwen-code" if any(each.is_qwen for each in recording.entries.values()) else NAME
        },
        shows_feedback=attended,
        shows_interruptions=attended,
        shows_calls=True,
    )


def _folder(header: _Header, entries: Iterable[_Entry]) -> str | None:
    """The log has only a hash of the project's root. That picks it from the paths in the text."""
    texts = (
        as_text([entry.content, [(call.args, call.result) for call in entry.tool_calls or ()]]) or ""
        for entry in entries
    )
    for found in islice(chain.from_iterable(map(_PATH.finditer, texts)), _MOST_PATHS):
        path = found[0].replace("\\\\", "\\")
        for end in re.finditer(r"[/\\ ,:;)`']|\.?$", path):
            if sha256(path[: end.start()].encode()).hexdigest() == header.project_hash:
                return path[: end.start()]
    return None


def _usage(entry: _Entry) -> dict[str, Any]:
    if (used := entry.tokens) is None:
        return {}
    return {
        "input_tokens": used.input and max(used.input - (used.cached or 0), 0) + (used.tool or 0),
        # Thoughts are billed as output, and other providers count them there.
        "output_tokens": (used.output or 0) + used.thoughts if used.thoughts else used.output,
        "cache_read_tokens": used.cached,
    }


def _result(call: Call, given: _ToolCall) -> CallResult:
    parts = as_list(given.result) or [given.result]
    answers = [answer for part in parts if (answer := as_object(as_object(part).get("functionResponse")))]
    # After a resume, each of a turn's calls holds the results of all.
    own = [each for each in answers if each.get("id") == given.id]
    own = own or [each for each in answers if each.get("name") == given.name] or answers
    response = as_object(own[0].get("response")) if own else {}
    output = as_text(response.get("error") or response.get("output")) if response else text_of(given.result)
    start = (output or "")[:300]
    if start.startswith("Command was automatically cancelled"):
        return CallResult(output, "timeout")
    if given.status == "cancelled" or start.startswith("Command was cancelled"):
        return CallResult(output, "declined" if _DECLINED.search(start) else "cancelled")
    if call.is_shell and given.status == "error" and "\nExit Code: " in (output or "")[-600:]:
        return gemini_command(output or "")
    if given.status == "error" or response.get("error"):
        return CallResult(output, "declined" if _DECLINED.search(start) else "failed")
    if given.status != "success":
        return CallResult(output)
    # `success` says only that a command was run.
    return gemini_command(output or "") if call.is_shell else CallResult(output, "ok")


FORMATS = (
    Format(NAME, _claims, lambda log: _read(log.pruned_records(_Line), log), order=30, version=0),
    Format(
        NAME,
        _claims_other_spelling,
        lambda log: _read(_lines_in_other_spelling(log), log),
        order=31,
        version=0,
    ),
)

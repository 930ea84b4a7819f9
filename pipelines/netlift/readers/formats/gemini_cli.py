"""Gemini CLI recordings: one document, or JSON Lines that add, replace and rewind messages."""

import re
from collections.abc import Iterator, Set
from typing import Any

from msgspec import Struct, field

from netlift.readers.conversation import calls, chat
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
# The harness's own lines close the output, in this order, and each may be left out.
_FOOTER = re.compile(
    r"(?:\nExit Code: (?P<code>-?[0-9]{1,9}|\(none\)))?(?:\nSignal: (?P<signal>.*))?"
    r"(?:\nBackground PIDs: .*)?(?:\nProcess Group PGID: .*)?\s*(?:</untrusted_context>\s*)?\Z"
)
_FOOTER_START = re.compile(r"\n(?:Exit Code|Signal|Background PIDs|Process Group PGID): ")
_DECLINED = re.compile(r"Command rejected|denied by policy|is blocked|is not allowed|User did not allow")
_canonical_key = key_normalizer(
    "sessionId projectHash startTime kind messages turns $set $rewindTo id type timestamp content "
    "displayContent text inlineData model tokens input output cached thoughts toolCalls name args command "
    "file_path status result functionResponse response error"
)


class _Counts(Struct, gc=False):
    input: Tokens = None
    output: Tokens = None
    cached: Tokens = None
    thoughts: Tokens = None


class _ToolCall(Struct, gc=False):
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


class _Header(_Entry, gc=False):
    session_id: str | None = None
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


def _read(lines: Iterator[tuple[int, _Line]], log: Log) -> Iterator[Session]:
    header, first_line = _Line(), 1
    entries: dict[str, _Entry] = {}
    for number, line in lines:
        if line.session_id and line.session_id != header.session_id:
            if header.session_id:
                yield _session(header, entries, first_line, log)
                entries = {}
            header, first_line = line, number
        if line.rewind_to is not None:
            while line.rewind_to in entries:
                entries.popitem()
        elif line.type:
            entries[line.id or _content_key(line)] = line
        elif not line.session_id and not (line.patch and line.patch.messages):
            log.ignore("update")
        for entry in (line.patch or line).messages or ():
            entries[entry.id or _content_key(entry)] = entry
    if header.session_id or entries:
        yield _session(header, entries, first_line, log)


def _content_key(entry: _Entry) -> str:
    return digest(entry.timestamp, entry.type, entry.content)


def _session(header: _Header, entries: dict[str, _Entry], line: int, log: Log) -> Session:
    session_id, started_at = as_name(header.session_id) or log.stem or "session", as_time(header.start_time)
    attended = header.kind != "subagent"
    thread = MAIN_THREAD if attended else session_id
    events: list[Message | Call | Mark] = []
    rank = 0
    for key, entry in entries.items():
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
        words = chat.parse_message({"role": "assistant", "content": shown}) or chat.ChatMessage("assistant")
        text = words.text or ""
        if entry.type == "user":
            text = text.partition(_REFERENCED)[0].strip()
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
                _set_result(call, given)
                events.append(call)
        elif entry.type == "info" and text.startswith("Request cancelled"):
            events.append(Mark(**place, mark="interruption"))
        elif entry.type == "error" and "API Error" in text[:40]:
            events.append(Mark(**place, mark="api_error", text=text))
        else:
            log.ignore(entry.type or "other")
    return Session(
        session_id=session_id,
        source_format=NAME,
        events=tuple(events),
        line=line,
        started_at=started_at,
        components={"harness": NAME},
        shows_feedback=attended,
        shows_interruptions=attended,
        shows_calls=True,
    )


def _usage(entry: _Entry) -> dict[str, Any]:
    if (used := entry.tokens) is None:
        return {}
    return {
        "input_tokens": used.input and max(used.input - (used.cached or 0), 0),
        # Thoughts are billed as output, and other providers count them there.
        "output_tokens": (used.output or 0) + used.thoughts if used.thoughts else used.output,
        "cache_read_tokens": used.cached,
    }


def _set_result(call: Call, given: _ToolCall) -> None:
    part = as_object(next(iter(as_list(given.result)), given.result))
    response = as_object(as_object(part.get("functionResponse")).get("response"))
    output = (
        as_text(response.get("error") or response.get("output")) if response else chat.text_of(given.result)
    )
    start = (output or "")[:300]
    if start.startswith("Command was automatically cancelled"):
        calls.set_result(call, output, "timeout")
    elif given.status == "cancelled" or start.startswith("Command was cancelled"):
        calls.set_result(call, output, "declined" if _DECLINED.search(start) else "cancelled")
    elif call.is_shell and given.status == "error" and "\nExit Code: " in (output or "")[-600:]:
        _set_command_result(call, output or "")
    elif given.status == "error" or response.get("error"):
        calls.set_result(call, output, "declined" if _DECLINED.search(start) else "failed")
    elif given.status != "success":
        calls.set_result(call, output, None)
    elif not call.is_shell:
        calls.set_result(call, output, "ok")
    else:
        _set_command_result(call, output or "")


def _set_command_result(call: Call, output: str) -> None:
    """`success` says only that the command was run. Newer versions state its code only if it is not 0."""
    tail = output[-600:]
    footers = (_FOOTER.match(tail, start.start()) for start in _FOOTER_START.finditer(tail))
    footer = next(filter(None, footers), None)
    code, signal = (footer["code"], footer["signal"]) if footer else (None, None)
    if code is not None and code != "(none)":
        calls.set_result(call, output, "failed" if int(code) else "ok", int(code))
    elif signal not in (None, "0", "(none)"):
        calls.set_result(call, output, "failed")
    elif code is None and (footer or output.startswith("Output: ")):
        calls.set_result(call, output, "ok", 0)
    else:
        calls.set_result(call, output, None)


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

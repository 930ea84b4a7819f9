"""pi's session files: a header, then one entry in each line. The entries of every branch are read."""

import re
from collections.abc import Iterator, Set
from typing import Any

from msgspec import Struct

from netlift.readers.conversation import calls
from netlift.readers.conversation.timeline import Timeline, amend, set_exit
from netlift.readers.conversation.tool_parts import text_of
from netlift.readers.conversation.usage import parse_usage
from netlift.readers.decoding.log import Format, Log
from netlift.readers.decoding.values import (
    as_list,
    as_name,
    as_object,
    as_string,
    as_time,
    dig,
    digest,
)
from netlift.records import Call, Session

NAME = "pi"

# Other agents write entries with the same keys around other messages.
_MARKER = re.compile(rb'"type"\s*:\s*"session"|"stopReason"\s*:|"toolResult"')
_QUIET = frozenset(
    (
        "model_change", "thinking_level_change", "compaction", "branch_summary", "custom", "custom_message",
        "label", "session_info", "bashExecution", "hookMessage", "branchSummary", "compactionSummary",
    )
)  # fmt: skip
_SKILL = re.compile(r'<skill name="([^"\n]{1,200})" location=')
_LAST_LINE = re.compile(r"(?:\A|\n)Command (?:exited with code (-?[0-9]{1,9})|(aborted)|timed out .*)\s*\Z")
_DECLINED = re.compile(r"Tool execution was blocked|Blocked by user|Dangerous command blocked")
_CANCELLED = re.compile(r"Skipped due to queued user message|(The o|O)peration (was )?aborted")


class _Entry(Struct, gc=False):
    type: str
    id: str | None = None
    timestamp: Any = None
    cwd: str | None = None
    version: Any = None
    message: Any = None


def _claims(keys: Set[str]) -> bool:
    return {"type", "id", "timestamp", "cwd"} <= keys or {"type", "id", "parentId", "message"} <= keys


def _read(log: Log) -> Iterator[Session]:
    header, first_line, timeline = _Entry("session"), 1, Timeline()
    seen: set[str] = set()

    def finished() -> Iterator[Session]:
        if timeline.events:
            # A file is named after its start and its id.
            name = as_name(header.id) or log.stem.rpartition("_")[2] or NAME
            yield timeline.session(
                name,
                NAME,
                first_line,
                started_at=as_time(header.timestamp),
                folder=header.cwd,
                harness_version=as_name(header.version),
            )

    for line, entry in log.pruned_records(_Entry):
        message = as_object(entry.message)
        if entry.type == "session":
            if entry.id != header.id:
                yield from finished()
                header, first_line, timeline = entry, line, Timeline()
                seen.clear()
        elif entry.type != "message":
            log.pass_over(entry.type, _QUIET)
        # A fork copies entries as they are. An id has only 8 digits, and the oldest files have none.
        elif (
            key := digest(entry.id, entry.timestamp, message.get("role"), message.get("content"))
        ) not in seen:
            seen.add(key)
            ts = as_time(entry.timestamp) or as_time(message.get("timestamp"))
            timeline.at(key, ts, global_key=ts is not None)
            _add(timeline, message, log)
            _add_subagents(timeline, message, key, ts, log)
    yield from finished()


def _add(timeline: Timeline, message: dict[str, Any], log: Log) -> None:
    role, content = as_name(message.get("role")), message.get("content")
    if role == "user":
        _add_prompt(timeline, content)
    elif role == "assistant":
        _add_reply(timeline, message)
    elif role != "toolResult":
        log.pass_over(role, _QUIET)
    elif call := timeline.take(as_name(message.get("toolCallId"))):
        _set_result(call, text_of(content) or "", failed=message.get("isError") is True)


def _add_subagents(timeline: Timeline, message: dict[str, Any], key: str, ts: int | None, log: Log) -> None:
    """The `subagent` extension keeps each sub-agent's messages in the result of its call."""
    for index, run in enumerate(as_list(dig(message, "details", "results"))):
        thread = f"{key}.{index}"
        for number, inner in enumerate(map(as_object, as_list(dig(run, "messages")))):
            timeline.at(f"{thread}.{number}", ts, thread, global_key=ts is not None)
            _add(timeline, inner, log)
            _add_subagents(timeline, inner, f"{thread}.{number}", ts, log)


def _text(content: Any) -> str:
    texts = [as_string(dig(block, "text")) for block in as_list(content) if dig(block, "type") == "text"]
    return "\n\n".join(filter(None, texts)) or as_string(content)


def _add_prompt(timeline: Timeline, content: Any) -> None:
    text = _text(content)
    if skill := _SKILL.match(text):
        timeline.notice(f"/skill:{skill[1]} {text.rpartition('</skill>')[2].strip()}".strip())
        return
    if text.startswith('<file name="'):
        text = text.rpartition("</file>")[2]
    timeline.prompt(text, sum(dig(block, "type") == "image" for block in as_list(content)))


def _add_reply(timeline: Timeline, message: dict[str, Any]) -> None:
    model, stop, content = as_name(message.get("model")), message.get("stopReason"), message.get("content")
    used = parse_usage(message.get("usage"))
    broken_off = stop in ("aborted", "error")
    if content or (used and used.output_tokens) or not broken_off:
        timeline.reply(_text(content), model, used)
    for block in as_list(content):
        if dig(block, "type") == "toolCall":
            tool, call_id = as_name(block.get("name")), as_name(block.get("id"))
            call = timeline.call(tool, block.get("arguments"), model, call_id)
            if broken_off:
                calls.set_result(call, None, "cancelled")
    if stop == "aborted":
        timeline.mark("interruption")
    elif stop == "error":
        timeline.mark("api_error", as_string(message.get("errorMessage")))


def _set_result(call: Call, output: str, *, failed: bool) -> None:
    last = _LAST_LINE.search(output[-80:]) if call.is_shell else None
    if not failed:
        # The shell tool reports every other code as an error.
        calls.set_result(call, output, "ok", 0 if call.is_shell else None)
    elif last and last[1]:
        set_exit(call, output, int(last[1]))
    elif last:
        calls.set_result(call, output, "cancelled" if last[2] else "timeout")
    elif _DECLINED.match(output):
        calls.set_result(call, output, "declined")
    else:
        calls.set_result(call, output, "cancelled" if _CANCELLED.match(output) else "failed")
        amend(call, malformed_arguments=output.startswith("Validation failed for tool"))


FORMATS = (Format(NAME, _claims, _read, order=32, marker=_MARKER),)

"""Qwen Code's chat recordings: records like Claude Code's, around messages like Gemini's."""

import re
from collections.abc import Iterator, Set
from typing import Any

from msgspec import Struct

from netlift.readers.conversation import calls, results
from netlift.readers.conversation.timeline import Timeline, amend
from netlift.readers.conversation.usage import parse_usage
from netlift.readers.decoding.log import Format, Log
from netlift.readers.decoding.values import (
    as_list,
    as_name,
    as_object,
    as_string,
    as_text,
    as_time,
    dig,
    digest,
)
from netlift.records import MAIN_THREAD, Call, Session

NAME = "qwen-code"

_MARKER = re.compile(rb'"systemPayload"\s*:|"message"\s*:\s*\{\s*(?:"role"\s*:\s*"\w+"\s*,\s*)?"parts"\s*:')
_HARNESS = re.compile(
    r"(System: )?Please continue\.\Z|This is the Qwen Code\.|I ran the following shell command:"
)
_REFERENCED = "--- Content from referenced files"
_DECLINED = re.compile(
    r"permission was declined|denied by (permission|policy)|blocked by (plan mode|hook)|Plan mode is active"
    r"|Plan execution was not approved"
)


class _Record(Struct, rename="camel", gc=False):
    type: str
    session_id: str
    uuid: str | None = None
    timestamp: Any = None
    subtype: str | None = None
    provenance: str | None = None
    cwd: str | None = None
    version: str | None = None
    git_branch: str | None = None
    model: str | None = None
    agent_id: str | None = None
    is_sidechain: bool | None = None
    message: Any = None
    usage_metadata: Any = None
    tool_call_result: Any = None
    system_payload: Any = None
    forked_from: Any = None


def _claims(keys: Set[str]) -> bool:
    return {"type", "sessionId", "uuid"} <= keys


def _read(log: Log) -> Iterator[Session]:
    sessions: dict[str, tuple[int, _Record, Timeline]] = {}
    seen: set[tuple[str, str]] = set()
    command = ""
    for line, record in log.pruned_records(_Record):
        thread = (record.agent_id or "sidechain") if record.is_sidechain else MAIN_THREAD
        # One message may be written as several records with one uuid.
        key = digest(record.uuid, record.timestamp, record.message)
        if record.forked_from or (record.session_id, key) in seen:
            log.ignore("copied")
            continue
        seen.add((record.session_id, key))
        _, _, timeline = sessions.setdefault(record.session_id, (line, record, Timeline(thread)))
        timeline.at(key, as_time(record.timestamp), thread, global_key=record.uuid is not None)
        if record.type == "user" and record.subtype is None and command:
            # The record holds the command's template.
            timeline.notice(command)
        else:
            _add(timeline, record, log)
        if dig(record.system_payload, "sentToModel"):
            command = as_string(record.system_payload.get("rawCommand"))
        elif record.type != "system":
            command = ""
    for session_id, (line, first, timeline) in sessions.items():
        if timeline.events:
            # Stopping a reply leaves no record.
            yield timeline.session(
                as_name(session_id) or log.stem or NAME, NAME, line, folder=first.cwd,
                branch=first.git_branch, harness_version=first.version, shows_interruptions=False,
            )  # fmt: skip


def _add(timeline: Timeline, record: _Record, log: Log) -> None:
    parts = list(map(as_object, as_list(dig(record.message, "parts"))))
    text = "\n".join(
        as_string(part["text"]) for part in parts if part.get("text") and not part.get("thought")
    )
    payload = as_object(record.system_payload)
    if record.type == "assistant":
        model = as_name(record.model)
        timeline.reply(text, model, parse_usage(record.usage_metadata))
        for request in filter(None, (as_object(part.get("functionCall")) for part in parts)):
            timeline.call(as_name(request.get("name")), request.get("args"), model, _call_id(request))
    elif record.type == "tool_result":
        for result in filter(None, (as_object(part.get("functionResponse")) for part in parts)):
            if call := timeline.take(_call_id(result)):
                _set_result(call, as_object(result.get("response")), as_object(record.tool_call_result))
    elif record.type == "user":
        words = (as_string(payload.get("displayText")) or text).partition(_REFERENCED)[0].strip()
        typed = record.subtype in (None, "mid_turn_user_message") and record.provenance in (None, "real_user")
        if typed and not _HARNESS.match(words):
            timeline.prompt(words, sum("inlineData" in part or "fileData" in part for part in parts))
        else:
            timeline.notice(words if record.subtype == "cron" or record.provenance == "mod_prompt" else None)
    elif as_string(dig(payload, "uiEvent", "event.name")).endswith("api_error"):
        timeline.mark("api_error", as_string(dig(payload, "uiEvent", "error_message")))
    else:
        log.pass_over(record.type, ("system",))


def _call_id(part: dict[str, Any]) -> str | None:
    return as_name(part.get("id")) or as_name(part.get("name"))


def _set_result(call: Call, response: dict[str, Any], noted: dict[str, Any]) -> None:
    output = as_text(response.get("error") or response.get("output")) or ""
    status, kind = noted.get("status"), noted.get("errorType")
    failed = bool(response.get("error")) or status in ("error", "cancelled")
    if call.is_shell and (ran := results.gemini_command(output)).status:
        calls.give_result(call, ran)
    elif call.is_shell and output.startswith("Command timed out"):
        calls.set_result(call, output, "timeout")
    elif failed and (kind == "execution_denied" or _DECLINED.search(output[:300])):
        calls.set_result(call, output, "declined")
    elif (failed or call.is_shell) and (stopped := results.refusal(output, flagged=failed)):
        calls.set_result(call, output, stopped)
    elif failed:
        calls.set_result(call, output, "cancelled" if status == "cancelled" else "failed")
        amend(call, malformed_arguments=kind == "invalid_tool_params")
    else:
        # A command that was started in the background has no code.
        calls.set_result(call, output, None if call.is_shell else "ok")


# Before Claude Code's, which claims the same keys.
FORMATS = (Format(NAME, _claims, _read, order=5, marker=_MARKER),)

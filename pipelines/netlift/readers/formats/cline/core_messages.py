"""The sessions of Cline's core, which its command line and newer extension use: `ID.messages.json`."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from netlift.readers.conversation.timeline import Timeline
from netlift.readers.conversation.tool_parts import text_of
from netlift.readers.conversation.usage import parse_usage
from netlift.readers.decoding.log import Log
from netlift.readers.decoding.values import (
    as_list,
    as_name,
    as_object,
    as_string,
    as_text,
    as_time,
    dig,
    digest,
    first,
    parse_embedded_json,
)
from netlift.readers.formats.cline import results
from netlift.records import MAIN_THREAD, Session

_COMMANDS = "run_commands"
_IMPORT_NOTICE = "Warning: this is a legacy conversation"
_ADDED = re.compile(r"<(mode_notice|SYSTEM_NOTICE|environment_details|file_content)\b")
_WRAPPER = re.compile(r"</?(user_input|task)\b[^<>]{0,80}>")
_SLASH = re.compile(r'<user_command slash="([^"]{1,100})">')
_NOTICE = re.compile(r"\[(SYSTEM|TASK RESUMPTION|ERROR)\]|Context summary:")


class _Message(Struct, rename="camel", gc=False):
    role: str = ""
    id: str | None = None
    ts: Any = None
    content: Any = None
    model_info: Any = None
    metrics: Any = None
    metadata: Any = None


class _File(Struct, rename="camel", gc=False):
    messages: list[_Message]
    session_id: str | None = None
    agent: str | None = None
    origin: Any = None


def read(log: Log, name: str) -> Iterator[Session]:
    for line, file in log.pruned_records(_File):
        own = as_name(file.session_id) or log.stem or name
        delegated = file.agent in ("subagent", "teammate")
        root = own.partition("__")[0] if "__" in own else as_name(dig(file.origin, "parentThreadId"))
        timeline = Timeline(own if delegated else MAIN_THREAD)
        messages = list(enumerate(file.messages))
        imported = next((number + 1 for number, each in messages if _ends_import(each)), 0)
        for number, message in messages[imported:]:
            ts = as_time(message.ts)
            # A fork, and a teammate's next run, repeat the messages as they are.
            key = digest(message.id or (own, number), ts)
            timeline.at(key, ts, global_key=bool(message.id and ts))
            if message.role == "assistant":
                _add_reply(timeline, message)
            elif message.role == "user":
                _add_user_message(
                    timeline, message, scripted=bool(dig(file.origin, "trigger")) and not number
                )
            else:
                log.pass_over(message.role, ("system",))
        if timeline.events:
            manifest = next(log.beside(log.name.replace(".messages.json", ".json")), {})
            yield timeline.session(
                (delegated and root) or own, name, line, started_at=as_time(manifest.get("started_at")),
                folder=as_name(manifest.get("cwd")), remote=as_name(dig(manifest, "metadata", "git", "url")),
                harness_version=as_name(dig(file.origin, "version")),
                # Stopping a reply leaves no record.
                shows_interruptions=False,
            )  # fmt: skip


def _ends_import(message: _Message) -> bool:
    """Resuming a task of the older extension copies its history, which that task's own files hold."""
    texts = (as_string(block.get("text")) for block in _blocks(message.content))
    return message.role == "user" and any(text.startswith(_IMPORT_NOTICE) for text in texts)


def _blocks(content: Any) -> list[dict[str, Any]]:
    return (
        [{"type": "text", "text": content}]
        if type(content) is str
        else list(map(as_object, as_list(content)))
    )


def _add_reply(timeline: Timeline, message: _Message) -> None:
    model, blocks = as_name(dig(message.model_info, "id")), _blocks(message.content)
    text = "\n\n".join(as_string(block.get("text")) for block in blocks if block.get("type") == "text")
    timeline.reply(text, model, parse_usage(message.metrics, inclusive=True))
    for block in blocks:
        if block.get("type") != "tool_use":
            continue
        tool, call_id = as_name(block.get("name")), as_name(block.get("id"))
        if tool == _COMMANDS:
            # Each command of the list runs on its own, and has its own result.
            for command in _commands(parse_embedded_json(block.get("input"))):
                timeline.call("run_command", {"command": command}, model, call_id)
        else:
            timeline.call(tool, block.get("input"), model, call_id)


def _commands(given: Any) -> list[str | None]:
    listed = parse_embedded_json(dig(given, "commands")) or given
    commands: list[str | None] = []
    for each in as_list(listed) or [listed]:
        program = as_text(first(each, "command", "cmd") if type(each) is dict else each)
        arguments = shlex.join(map(str, as_list(dig(each, "args"))))
        commands.append(program and f"{program} {arguments}".strip())
    return commands


def _add_user_message(timeline: Timeline, message: _Message, *, scripted: bool) -> None:
    blocks = _blocks(message.content)
    for block in blocks:
        if block.get("type") == "tool_result":
            _add_result(timeline, block)
    text = "\n\n".join(
        _typed(as_string(each.get("text"))) for each in blocks if each.get("type") == "text"
    ).strip()
    images = sum(block.get("type") in ("image", "file") for block in blocks)
    kind = dig(message.metadata, "kind")
    if not text and not images:
        return
    if slash := _SLASH.match(text):
        timeline.notice(f"/{slash[1]} {text[slash.end() :].partition('</user_command>')[0]}".strip())
    # Compaction keeps a person's prompt, and adds a notice to it.
    elif kind not in (None, "compaction") or dig(message.metadata, "userRunSpan") == 0 or _NOTICE.match(text):
        timeline.notice()
    elif scripted:
        timeline.notice(text)
    else:
        timeline.prompt(text, images)


def _typed(text: str) -> str:
    kept, position = [], 0
    while (added := _ADDED.search(text, position)) and (end := text.find(f"</{added[1]}>", added.end())) >= 0:
        kept.append(text[position : added.start()])
        position = end + len(added[1]) + 3
    return _WRAPPER.sub("", "".join([*kept, text[position:]])).strip()


def _add_result(timeline: Timeline, block: dict[str, Any]) -> None:
    call_id, content = as_name(block.get("tool_use_id")), parse_embedded_json(block.get("content"))
    # The built-in tools report a failure of each operation here, and do not flag the result.
    operations = [each for each in as_list(content) or [content] if type(dig(each, "success")) is bool]
    whole = as_string(dig(content, "error")) or text_of(block.get("content")) or ""
    flagged = block.get("is_error") is True
    while call := timeline.take(call_id):
        if not operations:
            results.set_result(call, whole, failed=flagged or (None if call.is_shell else False))
        elif call.is_shell:
            operation = operations.pop(0)
            results.set_result(call, _operation_text(operation), failed=not operation["success"])
        else:
            failed = [each for each in operations if not each["success"]]
            text = "\n".join(map(_operation_text, failed or operations))
            results.set_result(call, text, failed=flagged or bool(failed))
    if flagged and results.stated_status(whole) == "declined" and "<feedback>" in whole:
        timeline.prompt(whole.partition("<feedback>")[2].partition("</feedback>")[0])


def _operation_text(operation: dict[str, Any]) -> str:
    return "\n".join(filter(None, (as_string(operation.get("error")), text_of(operation.get("result")))))

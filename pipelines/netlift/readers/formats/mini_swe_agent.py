"""mini-swe-agent trajectories, versions 1 and 2. The harness writes in the user's role."""

import re
from collections.abc import Iterator, Set
from typing import Any

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from netlift.parsing.fields import FieldError
from netlift.readers.conversation import calls, chat
from netlift.readers.conversation.chat import ChatMessage
from netlift.readers.conversation.tool_parts import ToolRequest, text_of
from netlift.readers.conversation.transcript import Transcript
from netlift.readers.conversation.usage import parse_usage
from netlift.readers.decoding import source_fields
from netlift.readers.decoding.log import Format, Log
from netlift.readers.decoding.values import as_amount, as_list, as_name, as_object, as_time, digest
from netlift.records import Call, Message, Session

NAME = "mini-swe-agent"

_OPENING = re.compile(r"```(?:bash|mswea_bash_command)[ \t]*\n")
_RETURNED = re.compile(r"\s*<returncode>(-?[0-9]{1,9})</returncode>\s*")
_TYPED = re.compile(
    r"(?:Command not executed|Commands not executed|Interrupted by user|The user added a new task)"
    r"(?:[^:\n]{0,90}: ?)?"
)
# What the harness writes there when the person only changed the mode, or typed nothing.
_NOT_TYPED = re.compile(r"\W*(Temporary interruption caught|Switch(ing|ed) to human mode)\.?\s*\Z")


class _Response(Struct, gc=False):
    id: Any = None
    created: Any = None
    usage: Any = None


class _Extra(Struct, gc=False):
    response: _Response | str | None = None
    actions: list[dict[str, Any]] | None = None
    returncode: int | None = None
    raw_output: str | None = None
    exception_info: str | None = None
    interrupt_type: str | None = None
    timestamp: Any = None


class _Message(Struct, gc=False):
    role: str | None = None
    content: Any = None
    tool_call_id: str | None = None
    extra: _Extra | None = None
    # With OpenAI's Responses API, a reply is the whole response and a result is an item.
    object: str | None = None
    call_id: str | None = None
    output: Any = None
    usage: Any = None


class _Trajectory(Struct, gc=False):
    messages: list[_Message]
    info: Any = None
    instance_id: str | int | None = None


_NO_EXTRA, _NO_RESPONSE = _Extra(), _Response()


def _claims(keys: Set[str]) -> bool:
    return "trajectory_format" in keys or keys == {"info", "messages", "instance_id"}


def _read(log: Log) -> Iterator[Session]:
    for line, trajectory in log.pruned_records(_Trajectory):
        try:
            yield _session(trajectory, line, log)
        except FieldError as error:
            log.reject(line, str(error))


def _session(trajectory: _Trajectory, line: int, log: Log) -> Session:
    fields = log.source.fields
    record = {} if fields == source_fields.NO_FIELDS else log.latest()
    facts = source_fields.declared(record, fields)
    model = facts.setdefault(
        "model", as_name(source_fields.lookup(trajectory.info, "config.model.model_name"))
    )
    task = facts.setdefault("task_id", as_name(trajectory.instance_id))
    transcript = _transcript(trajectory, model)
    # The file is saved after every step, so only its opening can tell one trial from another.
    opening = trajectory.messages[:3]
    trial = as_name(source_fields.lookup(record, fields.trial)) or digest(opening)
    facts.setdefault("session_id", source_fields.synthetic_id(log.source.model or model, task, trial))
    attended = any(type(event) is Message and event.author == "human" for event in transcript.events)
    return Session(
        **facts,
        source_format=NAME,
        events=tuple(transcript.events),
        line=line,
        components={"harness": NAME},
        harness_version=as_name(as_object(trajectory.info).get("mini_version")),
        task_type="coding",
        tools=("bash",),
        # The harness writes 0 where it does not know the model's price.
        cost_usd=as_amount(source_fields.lookup(trajectory.info, "model_stats.instance_cost")) or None,
        shows_feedback=attended,
        shows_calls=True,
    )


def _transcript(trajectory: _Trajectory, model: str | None) -> Transcript:
    transcript, ts = Transcript("harness"), None
    submitted = as_object(trajectory.info).get("exit_status") == "Submitted"
    for number, message in enumerate(trajectory.messages):
        extra = message.extra or _NO_EXTRA
        response = extra.response if isinstance(extra.response, _Response) else _NO_RESPONSE
        ts = as_time(extra.timestamp or response.created) or ts
        if message.role == "assistant" or message.object == "response":
            words = chat.reply(message.output) if as_list(message.output) else None
            text = words.text if words else text_of(message.content)
            said = ChatMessage("assistant", text, _requests(text or "", extra))
            transcript.add(number, said, ts, model, parse_usage(response.usage or message.usage))
        elif message.role != "system":
            text = text_of(message.output if message.content is None else message.content) or ""
            call = transcript.take(message.tool_call_id or message.call_id)
            if typed := _TYPED.match(text):
                if call:
                    calls.set_result(call, None, "declined" if "executed" in typed[0] else "cancelled")
                words_typed = "" if _NOT_TYPED.match(text, typed.end()) else text[typed.end() :]
                transcript.add(number, ChatMessage("user", words_typed), ts)
                if type(last := transcript.events[-1]) is Message and last.text:
                    transcript.events[-1] = replace(last, author="human")
            elif call and submitted and number == len(trajectory.messages) - 1:
                calls.set_result(call, text, "ok", 0)
            elif call:
                _set_result(call, text, extra)
            elif not transcript.events:
                transcript.add(number, ChatMessage("user", text), ts)
            elif extra.interrupt_type == "FormatError" or text.startswith("Please always provide"):
                # The reply held no command that the harness could run: a call that the model got wrong.
                if used := parse_usage(response.usage):
                    transcript.add(number, ChatMessage("assistant"), ts, model, used)
                transcript.call(number, ToolRequest(None, "format_error", None), ts, model)
                if rejected := transcript.take(None, "format_error"):
                    calls.set_result(rejected, text, "failed")
                    force_setattr(rejected, "malformed_arguments", True)
    return transcript


def _requests(text: str, extra: _Extra) -> tuple[ToolRequest, ...]:
    if extra.actions is not None:
        return tuple(ToolRequest(as_name(each.get("tool_call_id")), "bash", each) for each in extra.actions)
    blocks = [block.partition("\n```") for block in _OPENING.split(text)[1:]]
    commands = [command.strip() for command, closed, _ in blocks if closed]
    return (ToolRequest(None, "bash", {"command": commands[0]}),) if len(commands) == 1 else ()


def _set_result(call: Call, text: str, extra: _Extra) -> None:
    stated = _RETURNED.match(text)
    code = int(stated[1]) if stated else extra.returncode
    output = text[stated.end() :] if stated else text
    output = output.removeprefix("<output>\n").removesuffix("</output>")
    output = output if extra.raw_output is None else extra.raw_output
    problem = extra.exception_info or ""
    if "timed out" in problem or (code is None and text.startswith("The last command")):
        calls.set_result(call, output, "timeout")
    elif problem == "action was not executed":
        calls.set_result(call, output, "cancelled")
    elif code is not None and abs(code) <= 2**32:
        calls.set_result(call, output or problem, "failed" if code else "ok", code)
    else:
        calls.set_result(call, output, None)


FORMATS = (Format(NAME, _claims, _read, order=50, version=0, fields=source_fields.DECLARED),)

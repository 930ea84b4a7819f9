"""Agent Trajectory Interchange Format, version 1: one run of an agent in each document."""

import re
from collections.abc import Iterator, Set
from typing import Any

from msgspec import Struct, to_builtins
from msgspec.structs import asdict, force_setattr, replace

from netlift.parsing.fields import FieldError
from netlift.readers.conversation import chat
from netlift.readers.conversation.chat import ChatMessage
from netlift.readers.conversation.results import CallResult, as_exit_code, exited
from netlift.readers.conversation.tool_parts import ToolRequest, ToolResult, text_of
from netlift.readers.conversation.transcript import Transcript
from netlift.readers.conversation.usage import Usage, inclusive_usage, parse_usage
from netlift.readers.decoding import source_fields
from netlift.readers.decoding.log import Format, Log
from netlift.readers.decoding.pruning import Tokens
from netlift.readers.decoding.values import (
    as_amount,
    as_count,
    as_list,
    as_name,
    as_object,
    as_time,
    digest,
    first,
    parse_embedded_json,
)
from netlift.records import MAIN_THREAD, Author, Call, Mark, Message, Session

NAME = "atif"

# These agents run unattended, and write their own prompts in the user's role.
_SCRIPTED = re.compile(r"terminus|(mini-)?swe-agent")
# Harbor gives every run of some agents one id.
_PLACEHOLDER = re.compile(r"unknown|default|.*unknown-session", re.IGNORECASE)
# Their prompt tokens hold what was read from the cache, but not what was written to it.
_WRITES_APART = ("opencode", "mimo", "openclaw", "rovodev")
_EXTRA = re.compile(r"cache_?(creation|write)|^(iterations|speed|service_tier)$", re.IGNORECASE)
_FAILED = ("error", "failed")
_FUNCTION = re.compile(r"<function=([\w.-]{1,64})>")
_PARAMETER = re.compile(r"<parameter=(\w{1,64})>")


class _Metrics(Struct, gc=False):
    prompt_tokens: Tokens = None
    completion_tokens: Tokens = None
    cached_tokens: Tokens = None
    cost_usd: Any = None
    extra: Any = None


class _ToolCall(Struct, gc=False):
    tool_call_id: str | None = None
    function_name: str = "unknown"
    arguments: Any = None


class _Result(Struct, gc=False):
    source_call_id: str | None = None
    content: Any = None
    extra: Any = None


class _Observation(Struct, gc=False):
    results: list[_Result] = []


class _Step(Struct, gc=False):
    source: str = ""
    timestamp: Any = None
    model_name: str | None = None
    message: Any = None
    tool_calls: list[_ToolCall] | None = None
    observation: _Observation | None = None
    metrics: _Metrics | None = None
    is_copied_context: bool | None = None
    extra: Any = None


class _Agent(Struct, gc=False):
    name: str | None = None
    version: Any = None
    model_name: str | None = None
    tool_definitions: Any = None
    extra: Any = None


class _Trajectory(Struct, gc=False):
    steps: list[_Step]
    session_id: str | int | None = None
    trajectory_id: str | None = None
    agent: _Agent | None = None
    final_metrics: Any = None
    subagent_trajectories: "list[_Trajectory] | None" = None


def _claims(keys: Set[str]) -> bool:
    return {"schema_version", "agent", "steps"} <= keys


def _read(log: Log) -> Iterator[Session]:
    for line, trajectory in log.pruned_records(_Trajectory):
        try:
            yield _session(trajectory, line, log)
        except FieldError as error:
            log.reject(line, str(error))


def _session(trajectory: _Trajectory, line: int, log: Log) -> Session:
    agent, role = trajectory.agent or _Agent(), log.source.user_role
    user: Author = "harness" if role != "human" and _SCRIPTED.match(agent.name or "") else "human"
    extra = as_object(agent.extra)
    part = as_count(extra.get("continuation_index")) or 0
    main = _transcript(trajectory, Transcript(user, part), log)
    events = [*main.finish(), *_subagent_events(trajectory, main, part, log)]
    model = next((event.model for event in events if event.model), None)
    ids = filter(None, map(as_name, (trajectory.session_id, trajectory.trajectory_id)))
    given = next((each for each in ids if each != agent.name and not _PLACEHOLDER.fullmatch(each)), None)
    final = as_object(trajectory.final_metrics)
    totals = (_usage(final, final.get("extra"), agent) or Usage()).totals()
    session = Session(
        session_id=(given and given.removesuffix(f"-cont-{part}"))
        or source_fields.synthetic_id(log.source.model or model, _fingerprint(trajectory.steps)),
        source_format=NAME,
        events=tuple(events),
        line=line,
        folder=as_name(extra.get("cwd") or next(iter(as_list(extra.get("cwds"))), None)),
        remote=as_name(as_object(extra.get("git")).get("repository_url")),
        # A continuation's totals cover the parts before it, so it must win the merge.
        updated_at=part or None,
        components={"harness": name} if (name := as_name(agent.name)) else {},
        tools=chat.tool_names(agent.tool_definitions),
        harness_version=as_name(agent.version),
        **totals | {"cost_usd": as_amount(final.get("total_cost_usd")) or None},
        # A single prompt is mostly a benchmark's task, and nobody was there to judge the reply.
        shows_feedback=user == "human" and main.prompts > (0 if role == "human" else 1),
        shows_calls=True,
    )
    if log.source.fields == source_fields.NO_FIELDS:
        return session
    return replace(session, **source_fields.declared(log.latest(), log.source.fields))


def _subagent_events(
    trajectory: _Trajectory, parent: Transcript, rank: int, log: Log
) -> list[Message | Call | Mark]:
    events: list[Message | Call | Mark] = []
    for name in dict.fromkeys(filter(None, map(_sidechain, trajectory.steps))):
        events += _transcript(trajectory, Transcript("parent", rank, f"agent:{name}"), log, name).finish()
    for index, child in enumerate(trajectory.subagent_trajectories or ()):
        name = as_name(child.trajectory_id) or f"{parent.thread}.{index}"
        thread = _transcript(child, Transcript("parent", rank, f"agent:{name}"), log)
        events += [*thread.finish(), *_subagent_events(child, thread, rank, log)]
    if parent.thread != MAIN_THREAD:
        return events
    # A sub-agent's work belongs to the turn in which it began, where times tell that.
    return [replace(event, position=_position(event, parent)) for event in events]


def _position(event: Message | Call | Mark, parent: Transcript) -> int:
    earlier = (each for each in reversed(parent.events) if (each.ts or 0) <= (event.ts or 2**63))
    return next((each.position for each in earlier), 0)


def _fingerprint(steps: list[_Step]) -> str:
    """A hash of the steps. Stored ids depend on it, so it leaves out the fields that were read later."""
    plain = to_builtins(steps)
    for step in plain:
        del step["extra"]
        if step["metrics"]:
            del step["metrics"]["extra"], step["metrics"]["cost_usd"]
    return digest(plain)


def _sidechain(step: _Step) -> str | None:
    """Harbor lists the steps of Claude Code's sub-agents among their parent's."""
    extra = as_object(step.extra)
    return as_name(extra.get("agent_id")) or "sidechain" if extra.get("is_sidechain") is True else None


def _usage(counts: dict[str, Any], extra: Any, agent: _Agent) -> Usage | None:
    """The standard counts, and from `extra` what the standard has no field for."""
    # `extra` may repeat the provider's own counts, which mean something else.
    more = {name: value for name, value in as_object(extra).items() if _EXTRA.search(name)}
    used = parse_usage(counts | more | {"extra": None}, inclusive=True)
    if used and (agent.name or "").startswith(_WRITES_APART):
        sent = as_count(first(counts, "prompt_tokens", "total_prompt_tokens"))
        thought = as_count(as_object(extra).get("reasoning_tokens"))
        written = (used.output_tokens or 0) + thought if thought else used.output_tokens
        return replace(
            used,
            input_tokens=inclusive_usage(sent, written, used.cache_read_tokens).input_tokens,
            output_tokens=written,
        )
    return used


def _add_result(result: _Result, step: _Step, transcript: Transcript) -> None:
    extra, output = as_object(result.extra), text_of(result.content)
    details = as_object(as_object(extra.get("tool_result_metadata")).get("tool_use_result"))
    flag = first(extra, "tool_result_is_error", "is_error", "isError")
    if flag is None and len(step.tool_calls or ()) == 1:
        # Older versions of Harbor wrote one call in each step, and its flag on the step.
        flag = as_object(step.extra).get("tool_result_is_error")
    failed = (
        flag if type(flag) is bool else bool(extra.get("error") or extra.get("status") in _FAILED) or None
    )
    code = as_exit_code(first(extra, "exit_code", "returncode"))
    stated = None if code is None else exited(output, code)
    if details.get("interrupted") is True:
        stated = CallResult(output, "cancelled")
    call = transcript.result(ToolResult(result.source_call_id, None, output, failed, stated))
    if call and (child := as_name(details.get("agentId"))):
        force_setattr(call, "subagent", f"agent:{child}")


def _transcript(
    trajectory: _Trajectory, transcript: Transcript, log: Log, sidechain: str | None = None
) -> Transcript:
    agent = trajectory.agent or _Agent()
    # Each part of a continued run counts its steps from the start.
    for number, step in enumerate(trajectory.steps, transcript.rank * 10**6):
        if _sidechain(step) != sidechain:
            continue
        ts, text = as_time(step.timestamp), text_of(step.message)
        if step.is_copied_context:
            log.ignore("step:copied")
        elif step.source == "user":
            transcript.add(number, ChatMessage("user", text), ts)
        elif step.source == "agent":
            requests = [
                ToolRequest(call.tool_call_id, call.function_name, call.arguments)
                for call in step.tool_calls or ()
            ]
            used = _usage(asdict(step.metrics), step.metrics.extra, agent) if step.metrics else None
            said = ChatMessage("assistant", text or None, tuple(requests or _requests_in_text(text or "")))
            transcript.add(number, said, ts, as_name(step.model_name or agent.model_name), used)
            for result in step.observation.results if step.observation else ():
                _add_result(result, step, transcript)
            # Results are in the step of their calls, so a call without one now never gets one.
            while transcript.take(None):
                pass
        elif step.source == "system":
            log.ignore("step:system")
        else:
            log.unknown("step:other")
    return transcript


def _requests_in_text(text: str) -> list[ToolRequest]:
    """The calls of an agent that writes them in its reply: OpenHands as tags, and Terminus as JSON."""
    if function := _FUNCTION.search(text):
        pieces = _PARAMETER.split(text[function.end() :])
        values = (piece.partition("</parameter>")[0] for piece in pieces[2::2])
        return [ToolRequest(None, function[1], dict(zip(pieces[1::2], values, strict=True)))]
    commands = as_list(as_object(parse_embedded_json(text)).get("commands"))
    return [
        ToolRequest(None, "bash_command", command)
        for command in commands
        if "keystrokes" in as_object(command)
    ]


FORMATS = (Format(NAME, _claims, _read, order=40, version=0, fields=source_fields.DECLARED),)

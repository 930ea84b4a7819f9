"""The events in a native record's turns and pre-extracted signals."""

import hashlib
import shlex
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import msgspec

from netlift.parsing.fields import FieldError, normalize
from netlift.parsing.times import parse_time
from netlift.readers.decoding.values import as_text
from netlift.readers.formats.native.schema import Action, Result, Signal, Turn
from netlift.records import Call, Mark, Message

_SHELLS = frozenset(
    ("shellexecution", "shell", "bash", "sh", "command", "shellcommand", "shellexec", "terminal")
)
_NOT_CALLS = frozenset(("thought", "thinking", "reasoning", "message", "text"))
_SIGNAL_TYPES = {
    normalize(name): name
    for name in ("confirmation", "praise", "complaint", "correction", "shell_error", "tool_error")
} | {"explicitconfirm": "confirmation"}
_POLARITIES = {"positive": 1, "pos": 1, "+": 1, "negative": -1, "neg": -1, "-": -1, "neutral": 0, "": None}
# Signals follow everything else in their turn.
_SIGNAL_POSITION = 10**9


def clean_name(name: str | None) -> str | None:
    """A name without the spaces around it, or None if it is blank."""
    return name.strip() or None if name else None


def turn_events(turn: Turn, number: int, ignore: Callable[[str], None]) -> list[Message | Call | Mark]:
    """One turn in the order it happened. The button comes first, as it judges the reply before."""
    key, model = str(number), clean_name(turn.model) if turn.model else None
    ts = None if turn.ts is None else parse_time(turn.ts, "ts")
    events: list[Message | Call | Mark] = []
    if turn.feedback:
        events.append(
            Mark(key=key, rank=number, position=0, turn=number, ts=ts, mark="button", value=turn.feedback)
        )
    if turn.user_input is not None:
        words = turn.user_input or None
        events.append(
            Message(key=key, rank=number, position=1, turn=number, ts=ts, author="human", text=words)
        )
    position = 2
    for index, action in enumerate(turn.agent_actions or ()):
        if action.name is None and action.command is None and normalize(action.type or "") in _NOT_CALLS:
            ignore(f"action:{normalize(action.type or '')}")
            continue
        try:
            events.append(_call(action, key, number, position, ts, model))
        except FieldError as error:
            raise error.within(f"agent_actions[{index}]") from None
        position += 1
    if turn.agent_output is not None or turn.agent_actions:
        events.append(
            Message(
                key=key, rank=number, position=position, turn=number, ts=ts, model=model,
                author="agent", text=turn.agent_output,
            )
        )  # fmt: skip
    if turn.system_state and (state := clean_name(turn.system_state)):
        # Kept as written: in another letter case, redaction would not know a key or a path in it.
        events.append(
            Mark(key=key, rank=number, position=position + 1, turn=number, ts=ts, mark="state", value=state)
        )
    return events


@lru_cache(maxsize=1024)
def _tool(given_type: str | None, given_name: str | None, has_command: bool) -> tuple[str, bool]:
    """The name of the tool that an action calls, and whether it is a shell."""
    name, kind = clean_name(given_name), normalize(given_type or "")
    untyped = kind in ("", "toolcall")
    if kind in _SHELLS or (normalize(name) in _SHELLS if name else has_command and untyped):
        return name or "shell", True
    return name or (None if untyped else clean_name(given_type)) or "unknown", False


def _call(action: Action, key: str, number: int, position: int, ts: int | None, model: str | None) -> Call:
    # Python passes more than 15 keywords through a dictionary, which here would double the cost.
    name, is_shell = _tool(action.type, action.name, action.command is not None)
    if action.ts is not None:
        ts = parse_time(action.ts, "ts")
    command = shlex.join(action.command) if isinstance(action.command, list) else action.command
    arguments, malformed = action.arguments, False
    path = content = None
    if arguments is not None:
        arguments, malformed = _parsed(arguments)
        named = arguments if isinstance(arguments, dict) else {}
        if not is_shell:
            path = named.get("path") or named.get("file_path") or named.get("filename")
            if path and ("write" in name.lower() or "create" in name.lower()):
                content = named.get("content")
        elif command is None:
            command = as_text(named.get("command", named.get("cmd")) if named else arguments)
    result = action.result
    if not isinstance(result, Result):
        result = Result(action.return_code, action.status, action.output if result is None else result)
    status, output = None if result.status == "unknown" else result.status, result.output
    if type(output) is not str:
        output = as_text(output)
    if result.stderr or result.error:
        error = None if isinstance(result.error, bool) else as_text(result.error)
        output = "\n".join(part for part in (output, result.stderr, error) if part)
        if result.error and result.status is None and result.return_code is None:
            status = "failed"
    if is_shell:
        return Call(
            key=key, rank=number, position=position, ts=ts, turn=number, model=model, tool=name,
            is_shell=True, command=command, malformed_arguments=malformed, exit_code=result.return_code,
            status=status, output=output,
        )  # fmt: skip
    return Call(
        key=key, rank=number, position=position, ts=ts, turn=number, model=model, tool=name,
        arguments=as_text(command if arguments is None else arguments), malformed_arguments=malformed,
        exit_code=result.return_code, status=status, output=output,
        path=path if type(path) is str else None, content=content if type(content) is str else None,
    )  # fmt: skip


def _parsed(arguments: Any) -> tuple[Any, bool]:
    """The arguments, which providers send as JSON in a string, and whether that JSON is broken."""
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
        try:
            return msgspec.json.decode(arguments), False
        except (msgspec.DecodeError, RecursionError):
            return arguments, True
    return arguments, False


def signal_events(signals: list[Signal], ignore: Callable[[str], None]) -> list[Mark]:
    """Marks whose keys are hashes of their content, so that a list sent twice counts once."""
    marks = []
    occurrences: Counter[str] = Counter()
    for index, signal in enumerate(signals):
        kind, tool = _SIGNAL_TYPES.get(normalize(signal.type[:64])), clean_name(signal.tool)
        if kind is None:
            ignore(f"signal:{signal.type}")
            continue
        if kind == "tool_error" and tool and tool.lower() == "shell":
            kind, tool = "shell_error", "shell"
        try:
            ts, polarity = parse_time(signal.ts, "ts"), _polarity(signal.polarity)
        except FieldError as error:
            raise error.within(f"signals[{index}]") from None
        # The summary is left out: a key is stored unredacted, and a reworded signal is still the same one.
        identity = msgspec.json.encode((kind, signal.turn, ts, tool, signal.exit_code))
        digest = hashlib.blake2b(identity, digest_size=8).hexdigest()
        occurrences[digest] += 1
        marks.append(
            Mark(
                key=f"signal:{digest}:{occurrences[digest]}",
                rank=signal.turn or 0,
                position=_SIGNAL_POSITION + index,
                turn=signal.turn,
                ts=ts,
                mark="signal",
                value=kind,
                text=signal.summary,
                polarity=polarity,
                exit_code=signal.exit_code,
                tool=tool,
            )
        )
    return marks


def _polarity(value: Any) -> int | None:
    if value is None:
        return None
    word = str(value).strip().lower()
    if word in _POLARITIES:
        return _POLARITIES[word]
    try:
        number = float(word)
    except ValueError:
        raise FieldError("must be positive, negative, neutral or a number", "polarity") from None
    return (number > 0) - (number < 0)

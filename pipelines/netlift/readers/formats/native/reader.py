"""netlift's own format: one session in each record, or a file that is a bare list of turns."""

import math
import zlib
from collections.abc import Iterator, Set
from operator import attrgetter
from typing import Any

from msgspec import structs

from netlift.parsing.fields import FieldError, normalize
from netlift.parsing.times import parse_time
from netlift.readers.decoding import source_fields
from netlift.readers.decoding.coercion import converter
from netlift.readers.decoding.limits import MAX_EVENTS, TOO_DEEP, TOO_MANY_EVENTS
from netlift.readers.decoding.log import Format, Log
from netlift.readers.decoding.values import as_name, as_text, digest
from netlift.readers.formats.native.events import clean_name, signal_events, turn_events
from netlift.readers.formats.native.extra_keys import ExtraKeys
from netlift.readers.formats.native.schema import SYNONYMS, Arm, BareTurn, Record, Turn
from netlift.records import Assignment, Call, Feature, Mark, Message, Session

NAME = "native"

_as_record = converter(Record, SYNONYMS)
_as_turn = converter(BareTurn, SYNONYMS)
_rarer_fields = attrgetter(
    "namespace", "updated_at", "complexity", "features", "tools", "consent", "cost_usd", "input_tokens",
    "output_tokens", "tool_calls", "shell_calls", "project",
)  # fmt: skip
_NO_RARER_FIELDS = _rarer_fields(Record(""))
_TURN_KEYS = frozenset(("userinput", "agentoutput", "agentactions"))
_OWNER_KEYS = frozenset(("sessionid", "userid", "consent"))
_REFUSAL_KEYS = frozenset(("sessionid", "namespace", "consent"))


def _claims_session(keys: Set[str]) -> bool:
    normalized = {normalize(key[:64]) for key in keys}
    return "turns" in normalized or {"sessionid", "signals"} <= normalized or _only_consents(normalized)


def _only_consents(normalized: Set[str]) -> bool:
    return {"sessionid", "consent"} <= normalized <= {*_REFUSAL_KEYS, "userid", "updatedat"}


def _claims_turn(keys: Set[str]) -> bool:
    return any(normalize(key[:64]) in _TURN_KEYS for key in keys)


def _records(log: Log) -> Iterator[tuple[int, Record]]:
    extra_keys = ExtraKeys()

    def repair(fields: dict[str, Any]) -> Record:
        if refusal := _refusal(fields):
            return refusal
        if (
            type(fields.get("messages")) is list
            and type(fields.get("turns")) is int
            and "signals" not in fields
        ):
            raise FieldError(
                "is only a count; to read the list beside it, set `fields: {messages: messages}`", "turns"
            )
        record = _as_record(fields)
        if "messages" not in fields and (schema := extra_keys.learn(fields)):
            log.expect(schema)
        return record

    return (
        log.records(Record, repair) if log.source.fields == source_fields.NO_FIELDS else _mapped_records(log)
    )


def _refusal(fields: dict[str, Any]) -> Record | None:
    """A record that says `consent: false`, read no further, so that no bad field can hide that."""
    owner = {key: value for key, value in fields.items() if normalize(key[:64]) in _REFUSAL_KEYS}
    try:
        record = _as_record(owner)
    except FieldError:
        return None
    return record if record.consent is False else None


def _mapped_records(log: Log) -> Iterator[tuple[int, Record]]:
    """Reads records whose source has its own names for some fields."""
    for line, fields in log.records(dict[str, Any]):
        try:
            facts = source_fields.declared(fields, log.source.fields)
            if "started_at" in facts:
                facts["started_at"] = source_fields.lookup(fields, log.source.fields.time)
            fields = fields | facts | _fallback_id(fields, facts, log)
            record = _refusal(fields) or _as_record(fields)
        except FieldError as error:
            log.reject(line, str(error))
        else:
            yield line, record


def _fallback_id(fields: dict[str, Any], facts: dict[str, Any], log: Log) -> dict[str, str]:
    """An id for a benchmark's record that has a task but names no session."""
    task = facts.get("task_id") or as_name(source_fields.lookup(fields, "task_id"))
    if not task or "session_id" in facts or source_fields.lookup(fields, "session_id") is not None:
        return {}
    model = log.source.model or facts.get("model") or as_name(source_fields.lookup(fields, "model"))
    trial = as_name(source_fields.lookup(fields, log.source.fields.trial))
    return {
        "session_id": source_fields.synthetic_id(
            model, task, trial, None if model and trial else digest(fields)
        )
    }


def _read_sessions(log: Log) -> Iterator[Session]:
    for line, record in _records(log):
        turns = record.turns if isinstance(record.turns, list) else []
        if record.consent is False or any(turn.consent is False for turn in turns):
            record = Record(record.session_id, turns=[], namespace=record.namespace, consent=False)
        try:
            session = _session(record, _events(record, log), line)
        except FieldError as error:
            log.reject(line, str(error))
        except RecursionError:
            log.reject(line, TOO_DEEP)
        else:
            yield session


class _UnreadableTurn(BareTurn):
    """Holds the place of a turn that cannot be read, so that the later turns keep their numbers."""

    problem: str = ""


def _read_turns(log: Log) -> Iterator[Session]:
    """Makes one session, named after the file, of the turns that name no session."""
    default = clean_name(log.stem) or "session"
    found: dict[str, tuple[int, list[BareTurn], list[Message | Call | Mark]]] = {}
    declared: dict[str, dict[str, Any]] = {}
    mapped = log.source.fields != source_fields.NO_FIELDS
    for line, turn in log.records(BareTurn, _repair_turn):
        try:
            facts = source_fields.declared(log.latest(), log.source.fields) if mapped else {}
        except FieldError as error:
            log.reject(line, str(error))
            continue
        session_id = facts.get("session_id") or clean_name(turn.session_id) or default
        if facts:
            # The first value of each field wins, but the last outcome.
            latest = {"success": facts["success"]} if "success" in facts else {}
            declared[session_id] = facts | declared.get(session_id, {}) | latest
        _, turns, events = found.setdefault(session_id, (line, [], []))
        turns.append(turn)
        if max(len(turns), len(events) + len(turn.agent_actions or ())) > MAX_EVENTS:
            log.give_up(line, TOO_MANY_EVENTS)
            del found[session_id]
            break
        try:
            if isinstance(turn, _UnreadableTurn):
                raise FieldError(turn.problem)
            events += turn_events(turn, len(turns), log.ignore)
        except FieldError as error:
            log.reject(line, str(error))
        except RecursionError:
            log.reject(line, TOO_DEEP)
    for session_id, (line, turns, events) in found.items():
        consents = [turn.consent for turn in turns if turn.consent is not None]
        record = Record(
            session_id,
            turns=list(turns),
            user_id=next((turn.user_id for turn in turns if turn.user_id), None),
            project=next((turn.project for turn in turns if turn.project), None),
            consent=all(consents) if consents else None,
        )
        if session_id == default and not clean_name(turns[0].session_id):
            log.named_after_file([_event_digest(event) for event in events])
        if events:
            yield structs.replace(_session(record, events, line), **declared.get(session_id, {}))


def _event_digest(event: Message | Call | Mark) -> int:
    content = event.command or event.arguments if isinstance(event, Call) else event.text
    return zlib.crc32(f"{event.turn} {event.ts} {content}".encode())


def _repair_turn(fields: dict[str, Any]) -> BareTurn:
    owner = _as_turn({key: value for key, value in fields.items() if normalize(key[:64]) in _OWNER_KEYS})
    try:
        turn = _as_turn(fields)
    except FieldError as error:
        return _UnreadableTurn(session_id=owner.session_id, consent=owner.consent, problem=str(error))
    if structs.replace(turn, model=None, ts=None) == owner:
        raise FieldError("is missing, in a file that began as a list of turns", "user_input")
    return turn


def _events(record: Record, log: Log) -> list[Message | Call | Mark]:
    if record.turns is None and record.signals is None:
        raise FieldError("is missing", "turns")
    events: list[Message | Call | Mark] = []
    turns: list[Turn] = record.turns if isinstance(record.turns, list) else []
    if (
        len(turns) + sum(len(turn.agent_actions or ()) for turn in turns) + len(record.signals or ())
        > MAX_EVENTS
    ):
        raise FieldError(TOO_MANY_EVENTS)
    first = record.first_turn or 1
    for index, turn in enumerate(turns):
        try:
            events += turn_events(turn, first + index, log.ignore)
        except FieldError as error:
            raise error.within(f"turns[{index}]") from None
    if record.signals:
        events += signal_events(record.signals, log.ignore)
    return events


def _session(record: Record, events: list[Message | Call | Mark], line: int) -> Session:
    session_id = clean_name(record.session_id)
    if session_id is None:
        raise FieldError("is empty", "session_id")
    model = as_name(record.model or None) or as_name(record.model_version)
    task_id = as_name(record.task_id) if record.task_id else None
    components = _components(record.components) if record.components else {}
    counted = record.turns if type(record.turns) is int else None
    pre_extracted = counted is not None or record.signals is not None
    # Python passes more than 15 keywords through a dictionary, so the rarer fields are set apart.
    session = Session(
        session_id=session_id,
        source_format=NAME,
        events=tuple(events),
        line=line,
        user_id=as_name(record.user_id) if record.user_id else None,
        started_at=parse_time(record.started_at, "started_at"),
        model=model,
        components=components,
        assignments=_assignments(record.assignment, model, components) if record.assignment else (),
        task_id=task_id,
        task_type=clean_name(record.task_type) or clean_name(record.task_domain),
        success=record.success,
        shows_feedback=pre_extracted or _shows_feedback(record, task_id),
        shows_calls=type(record.turns) is list,
        pre_extracted=pre_extracted,
    )
    if counted is None and _rarer_fields(record) == _NO_RARER_FIELDS:
        return session
    return structs.replace(
        session,
        namespace=clean_name(record.namespace),
        project=as_name(record.project),
        updated_at=parse_time(record.updated_at, "updated_at"),
        complexity=record.complexity,
        features=_features(record.features) if record.features else {},
        tools=_tools(record.tools) if record.tools else (),
        consent=record.consent,
        cost_usd=record.cost_usd,
        input_tokens=record.input_tokens,
        output_tokens=record.output_tokens,
        turn_total=None if counted is None else counted + (record.first_turn or 1) - 1,
        tool_call_total=record.tool_calls,
        shell_call_total=record.shell_calls,
    )


def _components(given: dict[str, str | None]) -> dict[str, str]:
    return {name.strip(): level for name, value in given.items() if (level := clean_name(value))}


def _assignments(
    given: Arm | list[Arm], model: str | None, components: dict[str, str]
) -> tuple[Assignment, ...]:
    arms = given if isinstance(given, list) else [given]
    return tuple([_assignment(arm, model, components) for arm in arms if arm != _NO_ARM])


def _shows_feedback(record: Record, task_id: str | None) -> bool:
    # A benchmark has one prompt and no user, so the lack of feedback says nothing about the reply.
    needed = 2 if task_id is not None and (record.first_turn or 1) == 1 else 1
    for turn in record.turns if type(record.turns) is list else ():
        needed -= bool(turn.user_input)
        if turn.feedback or not needed:
            return True
    return False


_NO_ARM = Arm()


def _assignment(arm: Arm, model: str | None, components: dict[str, str]) -> Assignment:
    component = clean_name(arm.component) or "model"
    if component.lower() == "model":
        component = "model"
    level = clean_name(arm.arm) or (model if component == "model" else components.get(component))
    if level is None:
        raise FieldError("is missing", "assignment.arm")
    split = None
    if arm.split:
        total = math.fsum(arm.split.values())
        if total == 0:
            raise FieldError("must give some arm a share above 0", "assignment.split")
        # Shares such as 90 and 10 are weights. Those that add up to 1 or less are kept as they are.
        scale = total if total > 1 + 1e-9 else 1
        split = {name.strip(): share / scale for name, share in arm.split.items()}
    return Assignment(
        arm=level,
        component=component,
        experiment=clean_name(arm.experiment),
        unit=arm.unit,
        split=split,
        propensity=arm.propensity,
    )


def _features(given: dict[str, Any]) -> dict[str, Feature]:
    return {name: _feature(value) for name, value in given.items() if value is not None and value != ""}


def _feature(value: Any) -> Feature:
    if isinstance(value, bool | float):
        return value
    if isinstance(value, int):
        return float(value) if abs(value) < 10**300 else str(value)
    text = (as_text(value) or "").strip()
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        number = float(text)
    except ValueError:
        return text
    # Text is a number only if nothing is lost: the version 3.10 and the postcode 01234 stay text.
    return number if math.isfinite(number) and text in (str(number), str(number).removesuffix(".0")) else text


def _tools(given: list[Any] | str) -> tuple[str, ...]:
    """Names, from a list of names or of a provider's tool definitions, or from one text with commas."""
    names = []
    for tool in given.split(",") if isinstance(given, str) else given:
        definition = tool.get("function", tool) if isinstance(tool, dict) else tool
        name = definition.get("name") if isinstance(definition, dict) else definition
        if not isinstance(name, str):
            raise FieldError("must be a list of names", "tools")
        names.append(name.strip())
    return tuple(filter(None, names))


FORMATS = (
    Format(NAME, _claims_session, _read_sessions, order=80, version=0, fields=source_fields.DECLARED),
    Format(NAME, _claims_turn, _read_turns, order=81, version=0, fields=source_fields.DECLARED),
)

"""netlift's own format: one session in each record, or a file that is a bare list of turns."""

import zlib
from collections.abc import Iterator, Set
from typing import Any

from msgspec import structs

from netlift.parsing.fields import FieldError, normalize
from netlift.readers.decoding import source_fields
from netlift.readers.decoding.coercion import converter
from netlift.readers.decoding.limits import MAX_EVENTS, TOO_DEEP, TOO_MANY_EVENTS
from netlift.readers.decoding.log import Format, Log
from netlift.readers.decoding.values import as_name, digest
from netlift.readers.formats.native.events import clean_name, signal_events, turn_events
from netlift.readers.formats.native.extra_keys import ExtraKeys
from netlift.readers.formats.native.schema import SYNONYMS, BareTurn, Record, Turn
from netlift.readers.formats.native.sessions import NAME, build_session
from netlift.records import Call, Mark, Message, Session

_as_record = converter(Record, SYNONYMS)
_as_turn = converter(BareTurn, SYNONYMS)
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
            session = build_session(record, _events(record, log), line)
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
            yield structs.replace(build_session(record, events, line), **declared.get(session_id, {}))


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


FORMATS = (
    Format(NAME, _claims_session, _read_sessions, order=80, version=0, fields=source_fields.DECLARED),
    Format(NAME, _claims_turn, _read_turns, order=81, version=0, fields=source_fields.DECLARED),
)

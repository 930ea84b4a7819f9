"""OpenAI and Anthropic message lists: whole conversations, captured requests, or one message a record."""

import contextlib
from collections.abc import Iterator, Set
from itertools import groupby
from typing import Any

from netlift.config.sources import Source
from netlift.parsing.booleans import parse_consent
from netlift.parsing.fields import FieldError, normalize
from netlift.readers.conversation import captures, chat, traces
from netlift.readers.conversation.spans import Span
from netlift.readers.conversation.transcript import Transcript
from netlift.readers.conversation.usage import Usage, parse_usage
from netlift.readers.decoding import source_fields
from netlift.readers.decoding.log import Format, Log
from netlift.readers.decoding.values import (
    as_amount,
    as_name,
    as_object,
    as_time,
    as_unambiguous_time,
    digest,
    first,
    parse_embedded_json,
)
from netlift.records import Call, Mark, Message, Session

NAME = "messages"

# The usual names, as `normalize` spells them.
_LISTS = ("messages", "traj", "trajectory", "conversation", "conversations", "chathistory", "transcript")
_REQUESTS = ("request", "requestbody", "body")
_RESPONSES = ("responsebody", "response")
_TIMES = ("startedat", "timestamp", "createdat", "created", "starttime", "time", "ts")
_NAMES = {
    "session_id": ("sessionid", "conversationid", "threadid", "chatid"),
    "model": ("model", "modelname", "modelid"),
    "user_id": ("userid", "user"),
    "task_id": ("taskid", "instanceid"),
    "project": ("project",),
    "folder": ("cwd", "workingdirectory"),
}
_OUTCOMES = ("success", "resolved", "passed", "reward")
_DETAILS = frozenset(("timestamp", "created_at", "model", "usage", "usage_metadata"))

_Row = tuple[int, dict[str, Any]]


def mapped(source: Source) -> tuple[Format, ...]:
    """A format that claims the records with the source's own name for the messages, if it gives one."""
    if (path := source.fields.messages) is None:
        return ()
    heads = {normalize(path), normalize(path.partition(".")[0])}
    return (Format(NAME, lambda keys: any(normalize(key[:64]) in heads for key in keys), _read_lists),)


def _claims_list(keys: Set[str]) -> bool:
    normalized = {normalize(key[:64]) for key in keys}
    captured = not normalized.isdisjoint(_REQUESTS) and not normalized.isdisjoint(_RESPONSES)
    return captured or not normalized.isdisjoint(_LISTS) or {"customid", "body"} <= normalized


def _claims_message(keys: Set[str]) -> bool:
    normalized = {normalize(key[:64]) for key in keys}
    return "role" in normalized and not normalized.isdisjoint(("content", "parts", "message", "toolcalls"))


def _normalized(record: dict[str, Any]) -> dict[str, Any]:
    return {normalize(key[:64]): value for key, value in record.items()}


def _facts(record: dict[str, Any], row: dict[str, Any], source: Source) -> dict[str, Any]:
    """A record's session attributes, under the source's own names or else the usual ones."""
    fields = source.fields
    own = {
        "session_id": fields.session,
        "model": fields.model,
        "user_id": fields.user,
        "task_id": fields.task_id,
        "project": fields.project,
    }
    facts: dict[str, Any] = {
        name: as_name(first(row, *keys)) for name, keys in _NAMES.items() if not own.get(name)
    }
    if not fields.time:
        facts["started_at"] = as_unambiguous_time(first(row, *_TIMES), "the time")
    if not fields.outcome:
        # A field that only has the name, such as a reward from 1 to 5, is not an outcome.
        with contextlib.suppress(FieldError):
            facts["success"] = source_fields.outcome(first(row, *_OUTCOMES), "success")
    if (consent := row.get("consent")) is not None:
        facts["consent"] = parse_consent(consent)
    facts = {name: value for name, value in facts.items() if value is not None}
    return facts if fields == source_fields.NO_FIELDS else facts | source_fields.declared(record, fields)


def _read_lists(log: Log) -> Iterator[Session]:
    records = log.records(dict[str, Any])
    # Whole conversations are passed on at once, while captures wait for the others of their conversation.
    held: list[Span] = []
    held_from = 0
    for line, record in records:
        try:
            found = _record(record, line, log)
        except FieldError as error:
            log.reject(line, str(error))
            continue
        if isinstance(found, Session):
            yield found
            continue
        held.append(found)
        if log.bytes_read - held_from > traces.HELD_BYTES:
            yield from captures.sessions(held, NAME, log)
            held, held_from = [], log.bytes_read
    yield from captures.sessions(held, NAME, log)


def _record(record: dict[str, Any], line: int, log: Log) -> Session | Span:
    row, path = _normalized(record), log.source.fields.messages
    request = as_object(parse_embedded_json(first(row, *_REQUESTS)))
    request = as_object(parse_embedded_json(request.get("body"))) or request
    response = parse_embedded_json(first(row, *_RESPONSES) or (record if "choices" in row else None))
    row = _normalized(as_object(row.get("metadata"))) | _normalized(request) | row
    given = parse_embedded_json(source_fields.lookup(record, path) if path else first(row, *_LISTS))
    if not path and (given is None or (type(given) is not list and "input" in request)):
        given = first(request, "input", "contents")
        given = [{"role": "user", "content": given}] if type(given) is str else given
    if type(given) is not list:
        raise FieldError("must be a list of messages", path or "messages")
    facts = _facts(record, row, log.source)
    if request or type(response) is dict:
        return captures.capture(given, as_object(response), row, facts, line)
    if type(response) is str:
        given = [*given, {"role": "assistant", "content": response}]
    trial = (
        source_fields.lookup(record, log.source.fields.trial) if log.source.fields.trial else row.get("trial")
    )
    return _conversation(given, row, facts, as_name(trial), line, log)


def _conversation(
    messages: list[Any], row: dict[str, Any], facts: dict[str, Any], trial: str | None, line: int, log: Log
) -> Session:
    # Where several models get one fixed task, the user is a script or a language model.
    human = log.source.user_role == "human" or "task_id" not in facts
    transcript = Transcript("human" if human else "harness", facts.get("started_at", 0))
    for number, message in enumerate(messages):
        said = chat.parse_message(message)
        if said is None and type(message) is dict:
            said = chat.parse_message({key.strip().lower(): value for key, value in message.items()})
        if said is None:
            log.ignore("message:other")
        elif _DETAILS.isdisjoint(message):
            transcript.add(number, said)
        else:
            ts = as_time(message.get("timestamp") or message.get("created_at"))
            used = parse_usage(first(message, "usage", "usage_metadata"))
            transcript.add(number, said, ts, as_name(message.get("model")), used)
    events = transcript.finish()
    if not events:
        raise FieldError("holds no message with a role", log.source.fields.messages or "messages")
    if "session_id" not in facts:
        model = log.source.model or facts.get("model") or next((e.model for e in events if e.model), None)
        task = facts.get("task_id")
        content = None if model and task and trial else _fingerprint(events, facts)
        facts["session_id"] = source_fields.synthetic_id(model, task, trial, content)
    totals = (parse_usage(first(row, "usage", "usagemetadata")) or Usage()).totals()
    if (cost := as_amount(first(row, "costusd", "cost"))) is not None:
        totals["cost_usd"] = cost
    tools = chat.tool_names(row.get("tools"))
    return Session(
        **facts,
        source_format=NAME,
        events=tuple(events),
        line=line,
        tools=tools,
        **totals,
        shows_feedback=human and transcript.prompts > 0,
        shows_calls=True,
    )


def _fingerprint(events: list[Message | Call | Mark], facts: dict[str, Any]) -> str:
    """A hash of a conversation's text and calls, independent of the file's layout."""
    return digest(
        facts, [(each.command or each.arguments) if isinstance(each, Call) else each.text for each in events]
    )


def _read_messages(log: Log) -> Iterator[Session]:
    """Messages that name their session are grouped by it. The others are the file's conversations."""
    groups: dict[str | None, tuple[list[_Row], dict[str, Any]]] = {}
    for line, record in log.records(dict[str, Any]):
        try:
            facts = _facts(record, _normalized(record), log.source)
        except FieldError as error:
            log.reject(line, str(error))
            continue
        rows, known = groups.setdefault(facts.get("session_id"), ([], {}))
        rows.append((line, record))
        for name, value in facts.items():
            if name not in known or name == "success" or (name == "consent" and not value):
                known[name] = value
    for session_id, (rows, facts) in groups.items():
        conversations = [rows] if session_id else _conversations(rows)
        for each in conversations:
            messages = [message for _, message in each]
            own = dict(facts)
            if session_id is None and len(conversations) == 1:
                # The file may grow, so the id uses only its name and first messages.
                model = log.source.model or facts.get("model")
                own["session_id"] = source_fields.synthetic_id(model, log.stem, digest(_opening(messages)))
            try:
                yield _conversation(messages, {}, own, None, each[0][0], log)
            except FieldError as error:
                log.reject(each[0][0], str(error))


def _opening(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The first two messages. Stored ids depend on these fields, so no other may be added."""
    fields = ("role", "text", "requests", "results", "attachments")
    said = [
        each for message in messages[:8] if (each := chat.parse_message(message)) and each.role != "system"
    ]
    return [{name: getattr(each, name) for name in fields} for each in said[:2]]


def _conversations(rows: list[_Row]) -> list[list[_Row]]:
    """Splits by line if every line is a list of messages, or else where the system prompt repeats."""
    lines = [list(group) for _, group in groupby(rows, key=lambda row: row[0])]
    if len(lines) > 1 and all(len(line) > 1 for line in lines):
        return lines
    found: list[list[_Row]] = []
    for row in rows:
        if not found or (row[1].get("role") == "system" and row[1] == rows[0][1]):
            found.append([])
        found[-1].append(row)
    return found


FORMATS = (
    Format(NAME, _claims_list, _read_lists, order=90, version=0, fields=source_fields.DECLARED),
    Format(NAME, _claims_message, _read_messages, order=91, version=0, fields=source_fields.DECLARED),
)

"""Applies a source's settings: its own field names, and constants such as `model`."""

from collections.abc import Set
from typing import Any

from msgspec.structs import asdict, replace

from netlift.config.sources import Fields, Source
from netlift.errors import UsageError
from netlift.parsing.booleans import parse_outcome
from netlift.parsing.fields import FieldError, normalize
from netlift.parsing.numbers import parse_number
from netlift.parsing.times import parse_time
from netlift.readers.decoding.values import as_name, parse_embedded_json
from netlift.records import Message, Session

NO_FIELDS = Fields()
# The names in `fields` that `declared` applies.
DECLARED = frozenset(Fields.__struct_fields__) - {"messages"}


def lookup(value: Any, path: str | None) -> Any:
    """Follows a dotted path through objects, lists and JSON in strings. A key may itself hold dots."""
    while path:
        value = parse_embedded_json(value)
        if type(value) is list:
            step, _, path = path.partition(".")
            fits = step.removeprefix("-").isdecimal() and -len(value) <= int(step) < len(value)
            value = value[int(step)] if fits else None
        elif type(value) is dict:
            if path in value:
                return value[path]
            steps = path.split(".")
            heads = [(".".join(steps[:n]), ".".join(steps[n:])) for n in range(len(steps), 0, -1)]
            found = next((pair for pair in heads if pair[0] in value), None)
            if found is None:
                keys = {normalize(key[:64]): key for key in value}
                found = next(
                    ((keys[normalize(head)], rest) for head, rest in heads if normalize(head) in keys), None
                )
            if found is None:
                return None
            value, path = value[found[0]], found[1]
        else:
            return None
    return None if path is None else value


def outcome(value: Any, field: str) -> bool | None:
    """A boolean, a word such as `passed`, or a reward from 0 to 1 of which only 1 is a success."""
    if type(value) is bool:
        return value
    if type(value) not in (dict, list) and as_name(value) is None:
        return None
    if (success := parse_outcome(value)) is not None:
        return success
    try:
        reward = parse_number(value)
    except FieldError:
        reward = -1
    if not 0 <= reward <= 1:
        raise FieldError("must be true or false, passed or failed, or a number from 0 to 1", field)
    return reward > 1 - 1e-6


def declared(record: Any, fields: Fields) -> dict[str, Any]:
    """The values of the fields that the source maps, keyed by their names in `Session`."""
    found: dict[str, Any] = {
        "session_id": as_name(lookup(record, fields.session)),
        "model": as_name(lookup(record, fields.model)),
        "user_id": as_name(lookup(record, fields.user)),
        "project": as_name(lookup(record, fields.project)),
        "task_id": as_name(lookup(record, fields.task_id)),
        "success": outcome(lookup(record, fields.outcome), fields.outcome or ""),
        "started_at": parse_time(lookup(record, fields.time), fields.time or ""),
    }
    if found["session_id"] and (trial := as_name(lookup(record, fields.trial))):
        found["session_id"] += f"/{trial}"
    return {name: value for name, value in found.items() if value is not None}


def synthetic_id(*parts: str | None) -> str:
    """An id for a session that has none, from its model, task and trial, or a digest in place of one."""
    return "/".join(part for part in parts if part)


def check_usable(source: Source, format_name: str, usable: Set[str]) -> None:
    unusable = [name for name, path in asdict(source.fields).items() if path and name not in usable]
    if unusable:
        keys = " and ".join(f"`fields.{name}`" for name in unusable)
        raise UsageError(
            f"The source {source.name} has {format_name} logs, whose reader cannot use {keys}. "
            "Take that out, or give these logs a source of their own. A source can set `user`, `project` and "
            "`model` for all of its logs."
        )


def has_no_settings(source: Source) -> bool:
    return source == Source(path=source.path, name=source.name)


def with_constants(session: Session, source: Source) -> Session:
    changes: dict[str, Any] = {
        "namespace": "/".join(filter(None, (as_name(source.namespace), session.namespace))) or None,
        "model": as_name(source.model) or session.model,
        "user_id": as_name(source.user) or session.user_id,
        "project": as_name(source.project) or session.project,
        "task_type": as_name(source.task_type) or session.task_type,
        "components": session.components | {name: str(level) for name, level in source.components.items()},
    }
    if source.missing_outcome == "failure":
        if session.success is None:
            changes["success"] = False
        elif session.updated_at is None:
            # A fragment with `updated_at` wins the merge, so a recorded outcome beats an assumed one.
            changes["updated_at"] = 0
    if source.user_role == "simulated":
        changes["events"] = tuple(
            replace(event, author="harness") if type(event) is Message and event.author == "human" else event
            for event in session.events
        )
        changes["shows_feedback"] = changes["shows_interruptions"] = False
    return replace(session, **changes)

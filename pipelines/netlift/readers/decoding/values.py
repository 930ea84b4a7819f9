"""Reads single values from untyped JSON. A value of the wrong type gives None, or an empty container."""

import hashlib
from typing import Any

import msgspec

from netlift.parsing.fields import FieldError
from netlift.parsing.times import parse_time
from netlift.readers.decoding.limits import MAX_DEPTH, too_deep

_NOTHING: dict[str, Any] = {}
_MISSING = frozenset(("", "null", "none", "nan", "n/a", "undefined"))
_decode = msgspec.json.Decoder().decode
# Equal arguments are equal text, whatever the order of their keys.
_encode = msgspec.json.Encoder(order="sorted").encode


def as_text(value: Any) -> str | None:
    """Text as it is, and any other value as JSON."""
    return value if value is None or isinstance(value, str) else _encode(value).decode()


def as_string(value: Any) -> str:
    return value if type(value) is str else ""


def as_object(value: Any) -> dict[str, Any]:
    return value if type(value) is dict else _NOTHING


def as_list(value: Any) -> list[Any]:
    return value if type(value) is list else []


def as_name(value: Any) -> str | None:
    """An id or a name. Text such as "null" is None, or all records without a user would share one."""
    if type(value) is str:
        value = value.strip()
        return None if len(value) < 10 and value.lower() in _MISSING else value
    return str(value).removesuffix(".0") if type(value) in (int, float) else None


def as_count(value: Any) -> int | None:
    if type(value) is str and len(value) < 13 and value.isdecimal():
        return int(value)
    return int(value) if type(value) in (int, float) and 0 <= value <= 10**12 else None


def as_amount(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and 0 <= value <= 10**12 else None


def as_time(value: Any) -> int | None:
    try:
        return parse_time(value, "time")
    except FieldError:
        return None


def as_unambiguous_time(value: Any, field: str) -> int | None:
    """Like `as_time`, but an ambiguous date raises, since a session with no time is in every window."""
    try:
        return parse_time(value, field)
    except FieldError as error:
        if "ambiguous" in error.problem:
            raise
        return None


def first(fields: dict[str, Any], *names: str) -> Any:
    """The value of the first of the names that has one."""
    for name in names:
        if (value := fields.get(name)) is not None:
            return value
    return None


def dig(value: Any, *names: str) -> Any:
    """The value at the end of a path through objects."""
    for name in names:
        value = value.get(name) if type(value) is dict else None
    return value


def parse_embedded_json(value: Any) -> Any:
    """The object or list that a string holds as JSON, encoded once or twice, or else the value itself."""
    inner = value
    for _ in range(2):
        if type(inner) is not str or inner[:20].lstrip()[:1] not in ("{", "[", '"'):
            break
        try:
            if len(inner) > 2 * MAX_DEPTH and too_deep(inner.encode()):
                break
            inner = _decode(inner)
        except (msgspec.DecodeError, RecursionError):
            break
    return inner if type(inner) in (dict, list) else value


def digest(*parts: Any) -> str:
    """A short hash of some values, for use in a key or an id."""
    return hashlib.blake2b(_encode(parts), digest_size=8).hexdigest()

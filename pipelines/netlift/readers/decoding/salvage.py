"""Recovers the complete records from bytes that are not one valid JSON value.

The standard library's parser is the slower one, but it reads half a surrogate pair and NaN, and it
says where a value ends.
"""

import json
import re
from collections.abc import Callable, Iterator, Set
from typing import Any

import msgspec

from netlift.readers.decoding.limits import TOO_DEEP, too_deep

NOT_AN_OBJECT = "the record is not a JSON object"

_parse = json.JSONDecoder(parse_constant=lambda _: None).raw_decode
_FILLER = re.compile(r"[\s\x00\x1a\x1e\ufeff,\[\]]*")
_OBJECT_START = re.compile(r'\{\s*"')
_CUT_TOKEN = re.compile(r"[\w.+\\-]{0,12}[\s\x00]*\Z")
_SURROGATE = re.compile("[\ud800-\udfff]")
_DEEP_START = re.compile(r"\[{501}")
# Each failed attempt costs a pass over the text, so their number is bounded to keep the time linear.
_MAX_FAILURES = 100


class Damage(msgspec.Struct, frozen=True):
    """A stretch of text that holds no record."""

    reason: str
    # The record is valid so far, but truncated.
    cut_short: bool = False


def salvage(
    data: bytes, line: int, claims: Callable[[Set[str]], bool]
) -> Iterator[tuple[int, dict[str, Any] | Damage]]:
    """Yields each record and each damaged stretch, with its line.

    Inside damage, an object may be a part of the broken record. It is taken only if `claims` knows its keys.
    """
    text = data.decode(errors="replace")
    position = counted = failures = 0
    damage: tuple[int, Damage] | None = None
    while (start := _next_start(text, position, damaged=damage is not None)) < len(text):
        line += text.count("\n", counted, start)
        counted = start
        try:
            value, position = _parse(text, start)
            value = _well_formed(value)
        except RecursionError:
            damage = damage or (line, Damage(TOO_DEEP))
            failures += _MAX_FAILURES // 4
            position = text.find("\n", start) + 1 or len(text)
        except ValueError as error:
            damage = damage or (line, _describe(error, text, start, line))
            # An attempt that ran through megabytes before it failed counts as several.
            reached = error.pos if isinstance(error, json.JSONDecodeError) else len(text)
            reached = len(text) if str(error).startswith("Unterminated") else reached
            failures += 1 + min((reached - start) // 2**20, _MAX_FAILURES // 4)
            position = start + 1
        else:
            if not isinstance(value, dict):
                damage = (line, Damage(NOT_AN_OBJECT))
            elif too_deep(text[start:position].encode()):
                if damage is None:
                    yield line, Damage(TOO_DEEP)
            elif damage is None or claims(value.keys()):
                if damage:
                    yield damage[0], Damage(damage[1].reason)
                damage = None
                yield line, value
        if failures >= _MAX_FAILURES and damage:
            reason = f"{damage[1].reason}; too much is damaged to search the rest of this JSON value"
            damage = (damage[0], Damage(reason, damage[1].cut_short))
            break
    if damage:
        yield damage
    elif not position and text.strip():
        yield line, Damage(TOO_DEEP if _DEEP_START.search(text) else "the line holds no record")


def _next_start(text: str, position: int, *, damaged: bool) -> int:
    if damaged:
        found = _OBJECT_START.search(text, position)
        return found.start() if found else len(text)
    filler = _FILLER.match(text, position)
    return filler.end() if filler else position


def _well_formed(value: Any) -> Any:
    """The value with each half of a surrogate pair replaced, and each infinite number made null."""
    try:
        return msgspec.json.decode(msgspec.json.encode(value))
    except UnicodeEncodeError:
        return _well_formed(json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False))))


def _describe(error: ValueError, text: str, start: int, line: int) -> Damage:
    if not isinstance(error, json.JSONDecodeError):
        return Damage("the record holds a number that is too long")
    at_end = error.msg.startswith("Unterminated") or _CUT_TOKEN.match(text, error.pos) is not None
    if at_end and text[start] == "{":
        return Damage("the record ends before its JSON does", cut_short=True)
    line += text.count("\n", start, error.pos)
    problem = error.msg.removesuffix(" at")
    return Damage(f"not valid JSON: {problem[0].lower()}{problem[1:]} at line {line}, column {error.colno}")

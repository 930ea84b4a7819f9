"""Extends the strict native schema with the keys that a team adds, so that its records decode quickly.

Without this, any record with an unknown key goes through `coercion`, which is about three times slower.
"""

from functools import cache, lru_cache
from typing import Any

from msgspec import Raw, defstruct

from netlift.parsing.fields import normalize
from netlift.readers.decoding.values import as_list, as_object
from netlift.readers.formats.native.schema import Action, Count, Record, Result, Turn

# Keys that differ in every record would otherwise make a schema for each.
_MAX_RECORDS = 20
_MAX_KEYS = 200


class ExtraKeys:
    """The unknown keys seen so far, at each level of a record."""

    def __init__(self) -> None:
        self._keys: dict[type, set[str]] = {Record: set(), Turn: set(), Action: set(), Result: set()}
        self._records_seen = 0

    def learn(self, record: dict[str, Any]) -> Any:
        """A schema that also allows this record's own keys, or None if there are no new ones."""
        if self._records_seen >= _MAX_RECORDS:
            return None
        self._records_seen += 1
        before = sum(map(len, self._keys.values()))
        self._note(Record, record)
        for turn in map(as_object, as_list(record.get("turns"))):
            self._note(Turn, turn)
            for action in map(as_object, as_list(turn.get("agent_actions"))):
                self._note(Action, action)
                self._note(Result, as_object(action.get("result")))
        if not before < sum(map(len, self._keys.values())) <= _MAX_KEYS:
            return None
        return _schema(*map(frozenset, self._keys.values()))

    def _note(self, level: type, fields: dict[str, Any]) -> None:
        known = _spellings(level)
        plain = (key for key in fields if key.isprintable() and '"' not in key and "\\" not in key)
        self._keys[level].update(key for key in plain if normalize(key[:64]) not in known)


@cache
def _spellings(level: Any) -> frozenset[str]:
    return frozenset(map(normalize, (*level.__struct_fields__, *level.ALIASES)))


@lru_cache(maxsize=64)
def _schema(
    record: frozenset[str], turn: frozenset[str], action: frozenset[str], result: frozenset[str]
) -> Any:
    results = _extended(Result, result)
    actions = _extended(Action, action, result=results | str | None)
    turns = _extended(Turn, turn, agent_actions=list[actions] | None)  # type: ignore[valid-type]
    return _extended(Record, record, turns=list[turns] | Count | None)  # type: ignore[valid-type]


def _extended(base: Any, keys: frozenset[str], **retyped: Any) -> Any:
    names = {f"extra_{index}": key for index, key in enumerate(sorted(keys))}
    fields = [
        *((name, kind, None) for name, kind in retyped.items()),
        *((name, Raw, Raw()) for name in names),
    ]
    return defstruct(base.__name__, fields, bases=(base,), rename=names)

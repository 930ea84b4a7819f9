"""Drops the fields that do not fit a schema, so that one bad field does not reject its record."""

import re
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta, inspect

Tokens = Annotated[int, Meta(ge=0, le=10**12)] | None

_MISMATCH = object()
_WHOLE = re.compile(r"\s*(-?[0-9]{1,18})(\.0+)?\s*")
_SHAPES: dict[type, tuple[type, ...]] = {
    inspect.StrType: (str,),
    inspect.BoolType: (bool,),
    inspect.IntType: (int,),
    inspect.FloatType: (int, float),
    inspect.NoneType: (type(None),),
    inspect.ListType: (list,),
    inspect.DictType: (dict,),
    inspect.StructType: (dict,),
}
_type_info = cache(inspect.type_info)


def pruned(fields: dict[str, Any], schema: Any, dropped: Callable[[str], None]) -> Any:
    """The record without bad fields, or None if one is required. `dropped` is called with each name."""
    kept = _prune(fields, _type_info(schema), "", dropped)
    try:
        return None if kept is _MISMATCH else msgspec.json.decode(msgspec.json.encode(kept), type=schema)
    except msgspec.DecodeError:
        return None


def _converted(value: Any, members: tuple[inspect.Type, ...]) -> Any:
    """Tools that rewrite JSON turn counts into text or floats, and ids into numbers."""
    kinds = {type(member) for member in members}
    if inspect.IntType in kinds and type(value) in (str, float) and (whole := _WHOLE.fullmatch(str(value))):
        member = next(member for member in members if isinstance(member, inspect.IntType))
        return _prune(int(whole[1]), member, "", lambda _: None)
    return str(value) if inspect.StrType in kinds and type(value) is int else _MISMATCH


def _prune(value: Any, kind: inspect.Type, name: str, dropped: Callable[[str], None]) -> Any:
    if isinstance(kind, inspect.AnyType | inspect.RawType):
        return value
    members = kind.types if isinstance(kind, inspect.UnionType) else (kind,)
    match next((member for member in members if type(value) in _SHAPES[type(member)]), None):
        case None:
            return _converted(value, members)
        case inspect.IntType(ge=low, le=high) | inspect.FloatType(ge=low, le=high):
            fits = (-1e300 if low is None else low) <= value <= (1e300 if high is None else high)
            return value if fits else _MISMATCH
        case inspect.ListType(item_type=item):
            items = [_prune(element, item, name, dropped) for element in value]
            for _ in range(items.count(_MISMATCH)):
                dropped(name)
            return [element for element in items if element is not _MISMATCH]
        case inspect.StructType(fields=fields):
            kept = {}
            for field in fields:
                if (key := field.encode_name) in value:
                    if (element := _prune(value[key], field.type, key, dropped)) is not _MISMATCH:
                        kept[key] = element
                    elif value[key] is not None and not field.required:
                        dropped(key)
                if field.required and key not in kept:
                    return _MISMATCH
            return kept
    return value

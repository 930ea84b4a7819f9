"""Coerces hand-written JSON to a schema: keys in any case, numbers as text, TRUE for true.

A reader decodes with its strict schema first, so only a record that does not fit pays for this.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache
from types import GenericAlias
from typing import Any, TypeVar, cast

import msgspec
from msgspec import inspect

from netlift.parsing.booleans import parse_boolean
from netlift.parsing.fields import FieldError, normalize
from netlift.parsing.numbers import parse_number

T = TypeVar("T")
Convert = Callable[[Any], Any]

_BLANK = frozenset(("", "null", "none", "nan", "n/a", "na"))


def key_normalizer(names: str) -> Callable[[str], str]:
    """Returns a function that maps any spelling of these space-separated keys to the spelling given."""
    known = {normalize(name): name for name in names.split()}

    @lru_cache(maxsize=1024)
    def canonical_key(key: str) -> str:
        return known.get(normalize(key[:64]), key)

    return canonical_key


def converter(schema: type[T], synonyms: Mapping[str, str]) -> Callable[[Any], T]:
    """Returns a function that coerces a value to `schema`, or raises FieldError.

    A struct's `ALIASES` gives other names for its fields. `synonyms` gives other words for literal
    values, in their normalized spelling.
    """
    return cast(Callable[[Any], T], _compile(inspect.type_info(schema), synonyms))


def _compile(kind: inspect.Type, synonyms: Mapping[str, str]) -> Convert:
    match kind:
        case inspect.StrType():
            return _text
        case inspect.BoolType():
            return _boolean
        case inspect.IntType() | inspect.FloatType():
            return _bounded(kind)
        case inspect.LiteralType():
            return _choice(kind, synonyms)
        case inspect.ListType(item_type=inspect.StructType(cls=cls)):
            return _strict_first(GenericAlias(list, cls), _list(_compile(kind.item_type, synonyms)))
        case inspect.ListType():
            return _list(_compile(kind.item_type, synonyms))
        case inspect.DictType():
            return _dict(_compile(kind.value_type, synonyms))
        case inspect.StructType():
            return _struct(kind, synonyms)
        case inspect.UnionType():
            return _union(kind, synonyms)
        case inspect.AnyType():
            return lambda value: value
    raise TypeError(f"no lenient reading of {kind}")


def _strict_first(schema: Any, lenient: Convert) -> Convert:
    """Usually one field is wrong, so the long lists beside it can still use the fast strict decoder."""

    def convert(value: Any) -> Any:
        try:
            return msgspec.convert(value, schema)
        except msgspec.ValidationError:
            return lenient(value)

    return convert


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        # A column of ids with a gap comes out of a data frame as floats.
        return str(value).removesuffix(".0")
    raise FieldError("must be text")


def _boolean(value: Any) -> bool:
    if isinstance(value, str | int | float) and (parsed := parse_boolean(value)) is not None:
        return parsed
    raise FieldError("must be true or false")


def _bounded(kind: inspect.IntType | inspect.FloatType) -> Convert:
    whole = isinstance(kind, inspect.IntType)

    def convert(value: Any) -> float:
        number = parse_number(value)
        if whole and not number.is_integer():
            raise FieldError("must be a whole number")
        if kind.gt is not None and number <= kind.gt:
            raise FieldError(f"must be above {kind.gt}")
        if kind.ge is not None and number < kind.ge:
            raise FieldError(f"must be at least {kind.ge}")
        if kind.le is not None and number > kind.le:
            raise FieldError(f"must be at most {kind.le}")
        return int(number) if whole else number

    return convert


def _choice(kind: inspect.LiteralType, synonyms: Mapping[str, str]) -> Convert:
    words = {word: meaning for word, meaning in synonyms.items() if meaning in kind.values}
    words |= {str(value): str(value) for value in kind.values}
    problem = f"must be one of {', '.join(map(str, kind.values))}"

    def convert(value: Any) -> str:
        word = "" if isinstance(value, dict | list) else _text(value).strip().lower()[:40]
        if meaning := words.get(word) or (word[:1].isalpha() and words.get(normalize(word))):
            return meaning
        raise FieldError(problem)

    return convert


def _list(item: Convert) -> Convert:
    def convert(value: Any) -> list[Any]:
        if not isinstance(value, list | dict):
            raise FieldError("must be a list")
        items = []
        for index, element in enumerate(value if isinstance(value, list) else [value]):
            try:
                items.append(item(element))
            except FieldError as error:
                raise error.within(f"[{index}]") from None
        return items

    return convert


def _dict(item: Convert) -> Convert:
    def convert(value: Any) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise FieldError("must be an object")
        try:
            return {key: item(element) for key, element in value.items()}
        except FieldError as error:
            # The keys are the user's text, and must stay out of the message.
            raise error.within("[…]") from None

    return convert


def _struct(kind: inspect.StructType, synonyms: Mapping[str, str]) -> Convert:
    fields = {field.name: _compile(field.type, synonyms) for field in kind.fields}
    aliases: Mapping[str, str] = getattr(kind.cls, "ALIASES", {})
    names = {normalize(alias): name for alias, name in aliases.items()} | {
        normalize(name): name for name in fields
    }
    required = [field.name for field in kind.fields if field.required]

    def convert(value: Any) -> Any:
        if not isinstance(value, dict):
            raise FieldError("must be an object")
        found: dict[str, Any] = {}
        for key, element in value.items():
            name = key if key in fields else names.get(normalize(key[:64]))
            if name is None or (name != key and (value.get(name) is not None or found.get(name) is not None)):
                continue
            if element is None and (name in found or name in required):
                continue
            try:
                found[name] = fields[name](element)
            except FieldError as error:
                raise error.within(name) from None
        for name in required:
            if name not in found:
                raise FieldError("is missing", name)
        return kind.cls(**found)

    return convert


def _union(kind: inspect.UnionType, synonyms: Mapping[str, str]) -> Convert:
    members = [member for member in kind.types if not isinstance(member, inspect.NoneType)]
    shapes: dict[type, tuple[type, ...]] = {
        inspect.StrType: (str,),
        inspect.ListType: (list,),
        inspect.DictType: (dict,),
        inspect.StructType: (dict,),
    }
    converters = [_compile(member, synonyms) for member in members]
    by_shape = {
        shape: convert
        for member, convert in zip(members, converters, strict=True)
        for shape in shapes.get(type(member), ())
    }
    scalars = [each for member, each in zip(members, converters, strict=True) if type(member) not in shapes]
    other = scalars[0] if scalars else by_shape.get(str, converters[0])
    optional = kind.includes_none

    def convert(value: Any) -> Any:
        if exact := by_shape.get(type(value)):
            return exact(value)
        if optional and (value is None or (isinstance(value, str) and value.strip().lower() in _BLANK)):
            return None
        return other(value)

    return convert

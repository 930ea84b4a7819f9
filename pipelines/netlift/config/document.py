"""Reading YAML by the type that each setting has, so that `no`, `010` and `1.10` stay what was typed."""

import difflib
import math
import re
from typing import Any

import yaml
from msgspec import inspect

from netlift.errors import UsageError
from netlift.parsing.fields import FieldError
from netlift.parsing.numbers import parse_number

_MAX_DEPTH = 20
_MAX_VALUES = 100_000
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "y"), True) | dict.fromkeys(
    ("false", "no", "off", "n"), False
)
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d*[1-9]|\.0)?")
_ANY = inspect.AnyType()


def read_document(content: bytes, schema: type) -> Any:
    """Plain values for `msgspec.convert`, with every key known to the schema."""
    try:
        root = _compose(content)
    except RecursionError:
        raise UsageError(f"it is nested more than {_MAX_DEPTH} deep.") from None
    if root is None or _is_null(root):
        return {}
    return _Walk().value(root, inspect.type_info(schema), "", 0)


class _Loader(yaml.SafeLoader):
    """Allows a question mark in unquoted text between braces, as YAML 1.2 does and PyYAML does not."""

    _in_plain_text = False

    def scan_plain(self) -> Any:
        self._in_plain_text = True
        try:
            return super().scan_plain()
        finally:
            self._in_plain_text = False

    def peek(self, index: int = 0) -> Any:
        character = super().peek(index)
        return "q" if character == "?" and self._in_plain_text else character


def _compose(content: bytes) -> yaml.Node | None:
    try:
        node: yaml.Node | None = yaml.compose(content, _Loader)
    except yaml.MarkedYAMLError:
        # YAML forbids tabs and no-break spaces where editors put them. A tab is as wide as "- ".
        node = yaml.compose(content.replace("\xa0".encode(), b" ").expandtabs(2), _Loader)
    return node


class _Walk:
    def __init__(self) -> None:
        self._visited = 0

    def _count(self, depth: int) -> None:
        self._visited += 1
        if depth > _MAX_DEPTH:
            raise UsageError(f"it is nested more than {_MAX_DEPTH} deep.")
        if self._visited > _MAX_VALUES:
            raise UsageError(f"it has over {_MAX_VALUES:,} values once its aliases are expanded.")

    def value(self, node: yaml.Node, kind: inspect.Type, where: str, depth: int) -> Any:
        self._count(depth)
        kinds = _members(kind)
        if _is_null(node):
            return None
        listed = next((each for each in kinds if isinstance(each, inspect.CollectionType)), None)
        if isinstance(node, yaml.SequenceNode):
            item = listed.item_type if listed else _ANY
            return [self.value(each, item, where, depth + 1) for each in node.value if not _is_null(each)]
        if listed and all(each is listed or isinstance(each, inspect.NoneType) for each in kinds):
            return [self.value(node, listed.item_type, where, depth + 1)]
        section = next((each for each in kinds if isinstance(each, inspect.StructType)), None)
        if isinstance(node, yaml.MappingNode):
            if section:
                return self._section(node, section, where, depth)
            item = next((each.value_type for each in kinds if isinstance(each, inspect.DictType)), _ANY)
            return {
                key: self.value(each, item, f"{where}{key}.", depth + 1)
                for key, each in self._entries(node, where, depth).items()
            }
        if section and len(kinds) == 1 and any(field.name == "path" for field in section.fields):
            return {"path": node.value}
        return _scalar(node, kinds)

    def _section(self, node: yaml.Node, kind: inspect.StructType, where: str, depth: int) -> dict[str, Any]:
        fields = {_normalised(field.encode_name): field for field in kind.fields}
        found: dict[str, Any] = {}
        for key, item in self._entries(node, where, depth).items():
            field = fields.get(_normalised(key))
            if field is None:
                names = [each.encode_name for each in kind.fields]
                nearest = difflib.get_close_matches(key.lower(), names, n=1, cutoff=0)
                advice = f"Did you mean '{where}{nearest[0]}'?" if nearest else "Remove it."
                raise UsageError(f"unknown key '{where}{key}'. {advice}")
            if field.encode_name in found:
                raise _duplicate_key(where + key, item)
            # A key with nothing after it keeps its default, unless the setting accepts null.
            if not _is_null(item) or any(isinstance(each, inspect.NoneType) for each in _members(field.type)):
                found[field.encode_name] = self.value(item, field.type, f"{where}{key}.", depth + 1)
        return found

    def _entries(self, node: yaml.Node, where: str, depth: int) -> dict[str, yaml.Node]:
        merged: dict[str, yaml.Node] = {}
        own: dict[str, yaml.Node] = {}
        for key, item in node.value:
            self._count(depth)
            if not isinstance(key, yaml.ScalarNode):
                raise UsageError(f"line {key.start_mark.line + 1}: a key must be a name.")
            if key.tag.endswith(":merge"):
                for base in item.value if isinstance(item, yaml.SequenceNode) else [item]:
                    if not isinstance(base, yaml.MappingNode):
                        raise UsageError(f"line {key.start_mark.line + 1}: << must name a group of settings.")
                    merged = self._entries(base, where, depth + 1) | merged
            elif key.value in own:
                raise _duplicate_key(where + key.value, key)
            else:
                own[key.value] = item
        return merged | own


def _scalar(node: yaml.Node, kinds: list[inspect.Type]) -> Any:
    text: str = node.value
    word = text.strip().lower()

    def allows(*wanted: type) -> bool:
        return any(isinstance(kind, wanted) for kind in kinds)

    for kind in kinds:
        for choice in kind.values if isinstance(kind, inspect.LiteralType) else ():
            if isinstance(choice, str) and _normalised(choice) == _normalised(word):
                return choice
    if allows(inspect.StrType, inspect.AnyType):
        # Where text would do too, only an unquoted value that loses nothing becomes something else.
        if not getattr(node, "style", None):
            if word in ("true", "false") and allows(inspect.BoolType, inspect.AnyType):
                return word == "true"
            if _NUMBER.fullmatch(word) and allows(inspect.FloatType, inspect.AnyType):
                return float(word) if "." in word else int(word)
        return text
    if allows(inspect.BoolType) and word in _BOOLEANS:
        return _BOOLEANS[word]
    return _number(word) if allows(inspect.IntType, inspect.FloatType) else text


def _number(word: str) -> float | str:
    if word.isdecimal() and len(word) < 100:
        return int(word)
    try:
        number = parse_number(word, decimal_mark=".")
    except FieldError:
        # A limit may be switched off with `inf`.
        return math.inf if word in ("inf", "infinity") else word
    return int(number) if number.is_integer() else number


def _members(kind: inspect.Type) -> list[inspect.Type]:
    if isinstance(kind, inspect.Metadata):
        return _members(kind.type)
    if isinstance(kind, inspect.UnionType):
        return [member for each in kind.types for member in _members(each)]
    return [kind]


def _is_null(node: yaml.Node) -> bool:
    return node.tag.endswith(":null")


def _normalised(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).lower()


def _duplicate_key(key: str, node: yaml.Node) -> UsageError:
    return UsageError(f"line {node.start_mark.line + 1}: '{key}' is set twice. Keep one.")

"""Replacing personal details and secrets with placeholders, a column at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec
import polars as pl

from netlift.privacy import rules
from netlift.privacy.pseudonyms import Pseudonyms
from netlift.privacy.rules import control_sequences
from netlift.privacy.rules.credentials import SECRET, is_secret_field

# Delimits the matches that are passed to a rule's replacement function.
_MARK = "\x1e"
_MAX_NAME_BYTES = 1000
_encode = msgspec.json.Encoder().encode


@dataclass(frozen=True)
class Redactor:
    pseudonyms: Pseudonyms
    patterns: tuple[str, ...] = ()

    @property
    def version(self) -> str:
        """Changes when the same text would come out differently."""
        return repr((rules.VERSION, self.patterns))

    def text(self, texts: pl.Series) -> pl.Series:
        if not texts.count():
            return texts
        search = _Search(texts)
        safe = search.plain.clone()
        own = [rules.Rule(pattern, "[REDACTED]") for pattern in self.patterns]
        # Hints are searched in the unredacted text, so rules can share one. A rule runs only on its hits.
        for rule in (*own, *rules.RULES):
            if len(rows := search.rows(rule.sought)):
                safe.scatter(rows, _apply(rule, safe.gather(rows)))
        return safe

    def lines(self, texts: Sequence[str]) -> list[str]:
        return self.text(_series(texts)).to_list()

    def names(self, names: pl.Series) -> pl.Series:
        """Redacts ids and levels. Those that change gain a pseudonym, so that they stay distinct."""
        renamed = self._renamed(names)
        return names.replace(renamed) if renamed else names

    def name_list(self, names: Sequence[str]) -> list[str]:
        return self.names(_series(names)).to_list()

    def documents(self, documents: pl.Series, *, named_values: bool = False) -> pl.Series:
        """Redacts the strings inside JSON documents, which stay valid.

        With `named_values`, each is a flat object, whose numbers and names can give a secret away too.
        """
        distinct = documents.drop_nulls().unique().to_list()
        values = [msgspec.json.decode(document) for document in distinct]
        renamed = self._renamed(_series(list({text for value in values for text in _strings(value)})))
        rewritten = {}
        for document, value in zip(distinct, values, strict=True):
            safe = value
            if named_values:
                safe = {
                    name: SECRET if is_secret_field(name, item) else item
                    for name, item in value.items()
                    if _digits(item) not in renamed
                }
            if renamed:
                safe = _rename(safe, renamed)
            if safe != value:
                rewritten[document] = _encode(safe).decode()
        return documents.replace(rewritten) if rewritten else documents

    def _renamed(self, names: pl.Series) -> dict[str, str]:
        names = names.drop_nulls().unique()
        if names.is_empty():
            return {}
        is_long = names.str.len_bytes() > _MAX_NAME_BYTES
        before = names.filter(~is_long)
        after = self.text(before)
        changes = dict(zip(before.filter(after != before), after.filter(after != before), strict=True))
        changes |= dict.fromkeys(names.filter(is_long), "[LONG]")
        return {name: f"{safe}#{self.pseudonyms.of('name', name)}" for name, safe in changes.items()}


class _Search:
    """Finds hints in some texts, once their control sequences are removed."""

    def __init__(self, texts: pl.Series) -> None:
        self.plain = texts.clone()
        self._found: dict[str, pl.Series] = {}
        self._suspects = {each: texts.str.contains(each).arg_true() for each in set(rules.SCREENS.values())}
        if len(rows := self._find(control_sequences.HINT)):
            self.plain.scatter(rows, list(map(control_sequences.strip_controls, texts.gather(rows))))

    def rows(self, hint: str) -> pl.Series:
        if hint not in self._found:
            self._found[hint] = self._find(hint)
        return self._found[hint]

    def _find(self, hint: str) -> pl.Series:
        if hint not in rules.SCREENS:
            return self.plain.str.contains(hint).arg_true()
        rows = self._suspects[rules.SCREENS[hint]]
        return rows.filter(self.plain.gather(rows).str.contains(hint)) if len(rows) else rows


def _apply(rule: rules.Rule, texts: pl.Series) -> pl.Series:
    if isinstance(rule.replacement, str):
        return texts.str.replace_all(rule.pattern, rule.replacement)
    marked = texts.str.replace_all(_MARK, " ", literal=True).str.replace_all(
        rule.pattern, f"{_MARK}${{0}}{_MARK}"
    )
    replace = cache(rule.replacement)
    return pl.Series([_replace_marked(text, replace) for text in marked.to_list()], dtype=pl.String)


def _replace_marked(marked: str, replace: Callable[[str], str]) -> str:
    pieces = marked.split(_MARK)
    pieces[1::2] = map(replace, pieces[1::2])
    return "".join(pieces)


def _series(texts: Sequence[str]) -> pl.Series:
    # A file's name can hold bytes that are not valid UTF-8.
    return pl.Series([text.encode(errors="replace").decode() for text in texts], dtype=pl.String)


def _digits(value: Any) -> str | None:
    """A number that is long enough to be a phone's or a card's, as text."""
    return (
        f"{value:.0f}" if isinstance(value, int | float) and 1e9 < value < 1e19 and value % 1 == 0 else None
    )


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from value
        yield from _strings(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif digits := _digits(value):
        yield digits


def _rename(value: Any, renamed: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {renamed.get(key, key): _rename(item, renamed) for key, item in value.items()}
    if isinstance(value, list):
        return [_rename(item, renamed) for item in value]
    return renamed.get(value, value) if isinstance(value, str) else value

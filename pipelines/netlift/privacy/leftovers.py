"""Forgotten ids inside other values: file names, the ids of other sessions, and other people's text.

The lake keeps only a keyed hash of a forgotten id. In a name, the id is found by hashing each run of its
words, which also works in later runs. That is too slow for text, which only `forget` searches.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache

import polars as pl

from netlift.privacy.consent import CONCEALED, Refusals

ERASED = "[ERASED]"

# A column of any table, in the lake or the warehouse, takes part by its name.
_SESSION_COLUMNS = ("session_id", "absorbs", "unit_key")
_PATH_COLUMNS = ("file", "side_table", "error", "excluded")
_NAME_COLUMNS = ("source", "project", "task_id")
_JSON_COLUMNS = ("features", "ignored_types", "residue")
_TEXT_COLUMNS = (
    "text", "context", "previous", "evidence", "command", "arguments", "output", "path", "reason", "message",
    "subject", "program",
)  # fmt: skip

_WORD = re.compile(r"[^\W_]+")
_NAME = re.compile(r"[^\s/\\]+")
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_MAX_WORDS = 8
# Not a short number or one letter, which most names hold by chance.
_MASKED = re.compile(r".{5,}|(?=.*[^\W\d_]).{2,}")
# Letters with digits or signs, and so no ordinary word or number.
_TELLING = re.compile(r"(?=.*[^\W\d_])(?=.*[\W\d_]).{5,}")


def is_telling(name: str) -> bool:
    return bool(_TELLING.fullmatch(name))


def replace_words(text: str, words: Collection[str]) -> str:
    """Replaces ids, except where one is part of a longer word or number."""
    choices = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return re.sub(rf"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))(?:{choices})(?![A-Za-z0-9])", ERASED, text)


class Leftovers:
    """`ids` are the forgotten ids whose spelling is known."""

    def __init__(self, refusals: Refusals, ids: Collection[str] = ()) -> None:
        self._refusals = refusals
        self._words = [name for name in ids if is_telling(name) or len(name) >= 8]
        self._is_user = refusals.is_erased_user
        self._users_in = cache(lambda name: list(find_runs(name, self._is_user)))
        self._masked_name = cache(self._mask_name)

    @property
    def columns(self) -> pl.Schema:
        """Those that can change."""
        names = [*_PATH_COLUMNS]
        if self._refusals.erased_keys or self._words:
            names += [*_SESSION_COLUMNS, *_NAME_COLUMNS]
        if self._words:
            names += [*_JSON_COLUMNS, *_TEXT_COLUMNS]
        return pl.Schema({name: pl.List(pl.String) if name == "absorbs" else pl.String for name in names})

    def changes(self, table: str, values: pl.Series) -> dict[str, str]:
        """What replaces those values of a column that hold a forgotten id."""
        column = values.name
        if column in _SESSION_COLUMNS:
            pairs = ((value, self.conceal(value)) for value in values)
        elif column == "source" and table in ("fragments", "sessions"):
            # `exclude` and the alerts match it to the settings, which spell it out anyway.
            return {}
        elif column in (*_PATH_COLUMNS, *_NAME_COLUMNS):
            pairs = ((value, self._mask_names(value, column in _PATH_COLUMNS)) for value in values)
        else:
            values = values.filter(values.str.contains_any(self._words))
            mask = self._mask_json if column in _JSON_COLUMNS else self._mask_text
            pairs = ((value, mask(value)) for value in values)
        return {old: new for old, new in pairs if old != new}

    def conceal(self, session_id: str) -> str:
        """The id under which a session is stored."""
        if self._refusals.erased_keys and self._users_in(session_id):
            return CONCEALED + self._refusals.session_key(session_id)
        return session_id

    def _mask_names(self, text: str, sessions_too: bool) -> str:
        return _NAME.sub(lambda name: self._masked_name(name[0], sessions_too), self._mask_text(text))

    def _mask_name(self, name: str, sessions_too: bool) -> str:
        def is_gone(run: str) -> bool:
            return self._is_user(run) or (sessions_too and self._refusals.is_refused_session(run))

        for start, end in reversed(list(find_runs(name, is_gone))):
            name = name[:start] + ERASED + name[end:]
        return name

    def _mask_text(self, text: str) -> str:
        return replace_words(text, self._words) if self._words else text

    def _mask_json(self, document: str) -> str:
        return _JSON_STRING.sub(lambda string: self._mask_text(string[0]), document)


def find_runs(name: str, is_wanted: Callable[[str], bool]) -> Iterator[tuple[int, int]]:
    """Where a name holds wanted ids, as whole words. The longest of those that overlap is given."""
    words, done = [word.span() for word in _WORD.finditer(name)], 0
    for place, (start, _) in enumerate(words):
        for _, end in reversed(words[place : place + _MAX_WORDS]) if start >= done else ():
            if is_wanted(name[start:end]) and _MASKED.fullmatch(name[start:end]):
                yield start, (done := end)
                break


def named_after(
    stored: pl.DataFrame,
    candidates: Sequence[str],
    is_user: Callable[[str], bool],
    key_of: Callable[[str], str],
) -> list[str]:
    """The candidates that name no user, and whose id holds a user's telling id. They are taken for theirs.

    `stored` has each fragment's `session_id` and `user_key`.
    """
    owned = set(stored.drop_nulls("user_key")["session_id"])
    return [
        name
        for name in candidates
        if name not in owned
        and any(find_runs(name, lambda run: is_user(run) and is_telling(run)))
        and CONCEALED + key_of(name) not in owned
    ]


def stored_ids(refusals: Refusals, session_ids: Sequence[str]) -> tuple[str, ...]:
    """The ids under which these sessions are stored, if they can be."""
    conceal = Leftovers(refusals).conceal
    return tuple(conceal(name) for name in session_ids if not refusals.is_refused_session(name))

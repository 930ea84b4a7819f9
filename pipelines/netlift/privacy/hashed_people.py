"""The people that a session shows, as keyed hashes of their words, to be found again in its other parts.

No name can be read from a hash. It is recognised by hashing each word of the text that is searched.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import cast

from netlift.privacy.people import ESCAPE, LETTER, MOST_KNOWN, Kind, Known, split_name
from netlift.privacy.pseudonyms import Pseudonyms

_DIGITS = 12
_HASH = re.compile(f"[0-9a-f]{{{_DIGITS}}}")
_OTHER_SCRIPT = rf"[^\x00-\x7f{LETTER}]+"
_WORD = re.compile(f"[{LETTER}]+|{_OTHER_SCRIPT}")
# In a script without spaces, a name stands inside a longer run of characters.
_LONGEST_UNSPACED = 6
# Stands for a word of a name that the text lacks, and matches nothing.
_ABSENT = "\0" * 4


class HashedPeople:
    """A list has one person to a line, such as `name:1f0c… 77ab…`. Equal lists are equal as text."""

    def __init__(self, pseudonyms: Pseudonyms) -> None:
        self._hash = lru_cache(1 << 17)(lambda word: pseudonyms.of("word", word)[:_DIGITS])
        self._lines = cache(lambda known: tuple(self._hash_person(*known)))

    def hash(self, known: Iterable[Known]) -> str | None:
        return _as_list(line for each in known for line in self._lines(each))

    def find(self, hashed: str, text: str) -> frozenset[Known]:
        """The people of a list, as far as some text holds their words."""
        words = {self._hash(word): word for word in _vocabulary(text)}
        found = set()
        for line in hashed.split("\n"):
            kind, _, hashes = line.partition(":")
            if not words.keys().isdisjoint(_HASH.findall(hashes)):
                found.add((cast(Kind, kind), _HASH.sub(lambda each: words.get(each[0], _ABSENT), hashes)))
        return frozenset(found)

    def _hash_person(self, kind: Kind, spelled: str) -> Iterator[str]:
        spellings = [spelled]
        if kind in ("account", "name"):
            spellings = [spelled.lower(), "".join(split_name(spelled))]
        for each in spellings:
            yield f"{kind}:" + _WORD.sub(lambda word: self._hash(word[0]), each.replace("\n", " "))


def merge_lists(lists: Iterable[str | None]) -> str | None:
    return _as_list(line for each in lists if each for line in each.split("\n"))


def _as_list(lines: Iterable[str]) -> str | None:
    """Handles are the least certain, so they are the first to be cut."""
    ordered = sorted(set(lines), key=lambda line: (line.startswith("handle"), line))
    return "\n".join(ordered[: 2 * MOST_KNOWN]) or None


def _vocabulary(text: str) -> set[str]:
    """Every piece of a text that could be replaced as a word of a name."""
    chunks = " ".join(set(text.split()))
    words = set(_WORD.findall(f"{chunks} {re.sub(ESCAPE, ' ', chunks)}"))
    for run in set(re.findall(_OTHER_SCRIPT, chunks)):
        sizes = range(1, _LONGEST_UNSPACED + 1)
        words.update(run[start : start + size] for start in range(len(run)) for size in sizes)
    words |= {word.removesuffix("s") for word in words}
    return words | set(map(str.lower, words))

"""Searching one text for many patterns, most of which it lacks."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

# It bounds the work on a session that lists thousands of people.
MOST_MATCHES = 5000

_FIXED_START = re.compile(r"(?:(?:[\w /:=@\"-]|\\\W)(?![?*{]))*")


class Patterns:
    """Each must start with fixed text, outside any choice. It runs only on a text that holds its start."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = [(_fixed_start(pattern), re.compile(pattern)) for pattern in patterns]

    def find(self, text: str) -> Iterator[re.Match[str]]:
        for start, pattern in self._patterns:
            if (first := text.find(start)) >= 0:
                yield from islice(pattern.finditer(text, first), MOST_MATCHES)


def _fixed_start(pattern: str) -> str:
    return re.sub(r"(?s)\\(.)", r"\1", _FIXED_START.findall(pattern)[0])

"""The limits on a record and on a file. They are checked on bytes, before any memory is spent on values."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

MAX_DEPTH = 500
MAX_OBJECTS = 2_000_000
MAX_VALUES = 10_000_000
MAX_EVENTS = 500_000
# Reading a file stops at this many rejects, if they are most of its records.
MAX_REJECTS = 100_000

TOO_DEEP = f"the record is nested too deeply; up to {MAX_DEPTH} levels are read"
TOO_MANY_EVENTS = f"the session has over {MAX_EVENTS:,} turns, messages and calls"

_NOT_BACKSLASH = re.compile(rb"[^\\]")
_BLOCK_BYTES = 2**18


def too_deep(data: bytes) -> bool:
    """Whether valid JSON has more than MAX_DEPTH levels, counting the record itself as one."""
    if len(data) <= 2 * MAX_DEPTH:
        return False
    # Few records have that many brackets at all. `replace` counts with memchr, which `count` does not.
    if len(data) < _BLOCK_BYTES and len(data) - len(data.replace(b"{", b"").replace(b"[", b"")) <= MAX_DEPTH:
        return False
    return any(depths.max(initial=0) > MAX_DEPTH for _, depths in _structure(data))


def too_many_values(data: bytes) -> bool:
    """Whether JSON has over MAX_OBJECTS objects and lists, or over MAX_VALUES values."""
    objects = values = 0
    for signs, _ in _structure(data) if len(data) > MAX_OBJECTS else ():
        objects += int(np.count_nonzero(signs == ord("{")))
        values += int(np.count_nonzero(signs != ord("}")))
        if objects > MAX_OBJECTS or values > MAX_VALUES:
            return True
    return False


def too_many_elements(data: bytes) -> bool:
    """Whether a JSON array has over MAX_OBJECTS elements."""
    elements = 0
    for signs, depths in _structure(data) if len(data) > MAX_OBJECTS else ():
        elements += int(np.count_nonzero(depths[signs == ord(",")] == 1))
        if elements >= MAX_OBJECTS:
            return True
    return False


def _structure(data: bytes) -> Iterator[tuple[NDArray[np.uint8], NDArray[np.int64]]]:
    """The commas and brackets outside strings, with all brackets made curly, and the depth after each."""
    codes = np.frombuffer(data, np.uint8)
    depth = quotes_before = start = 0
    # In blocks, so that a very long line needs little more memory than itself.
    while start < len(data):
        # A block never ends inside an escape.
        end = found.end() if (found := _NOT_BACKSLASH.search(data, start + _BLOCK_BYTES)) else len(data)
        block = codes[start:end]
        quotes = np.flatnonzero(block == ord('"'))
        escaped = (block[quotes - 1] == ord("\\")) & (quotes > 0)
        for index in np.flatnonzero(escaped & (block[quotes - 2 * escaped] == ord("\\"))):
            # Backslashes escape each other in pairs.
            place = last = start + int(quotes[index])
            while place and data[place - 1] == ord("\\"):
                place -= 1
            escaped[index] = (last - place) % 2
        quotes = quotes[~escaped]
        # This bit is all that tells a square bracket from a curly one.
        curly = block | 0x20
        places = np.flatnonzero((curly == ord("{")) | (curly == ord("}")) | (block == ord(",")))
        signs = curly[places[(np.searchsorted(quotes, places) + quotes_before) % 2 == 0]]
        if len(signs):
            depths = depth + np.cumsum(signs == ord("{")) - np.cumsum(signs == ord("}"))
            depth = int(depths[-1])
            yield signs, depths
        quotes_before, start = quotes_before + len(quotes), end

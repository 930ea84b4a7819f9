"""The limit on how deeply a record may nest, which is the same whatever the parser's stack allows."""

import re

import numpy as np

MAX_DEPTH = 500
TOO_DEEP = f"the record is nested too deeply; up to {MAX_DEPTH} levels are read"

_NOT_BACKSLASH = re.compile(rb"[^\\]")
_BLOCK_BYTES = 2**18


def too_deep(data: bytes) -> bool:
    """Whether valid JSON has more than MAX_DEPTH levels, counting the record itself as one."""
    if len(data) <= 2 * MAX_DEPTH:
        return False
    # Few records have that many brackets at all. `replace` counts with memchr, which `count` does not.
    if len(data) < _BLOCK_BYTES and len(data) - len(data.replace(b"{", b"").replace(b"[", b"")) <= MAX_DEPTH:
        return False
    return _depth(data) > MAX_DEPTH


def _depth(data: bytes) -> int:
    codes = np.frombuffer(data, np.uint8)
    depth = deepest = quotes_before = start = 0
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
        brackets = np.flatnonzero((curly == ord("{")) | (curly == ord("}")))
        outside = brackets[(np.searchsorted(quotes, brackets) + quotes_before) % 2 == 0]
        if len(outside):
            depths = depth + np.cumsum(np.where(curly[outside] == ord("{"), 1, -1))
            depth, deepest = int(depths[-1]), max(deepest, int(depths.max()))
        quotes_before, start = quotes_before + len(quotes), end
    return deepest

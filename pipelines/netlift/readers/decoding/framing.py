"""Splits a stream into the bytes of its records: JSON Lines, a JSON array, or pretty-printed objects."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import BinaryIO

import msgspec

from netlift.readers.decoding.limits import MAX_OBJECTS, too_many_elements, too_many_values

MAX_RECORD_BYTES = 256 * 2**20

# The first line, the bytes (None if over a limit), and whether a writer may still be adding to them.
Chunk = tuple[int, bytes | None, bool]

_whole = msgspec.json.Decoder(msgspec.Raw).decode
_elements = msgspec.json.Decoder(list[msgspec.Raw]).decode
_ARRAY = re.compile(rb"\s*\[")
_BETWEEN_ELEMENTS = re.compile(rb"\s*[\[,]\s*")
_OPENING = re.compile(rb"\s*[\[{]")
_BLOCK_BYTES = 2**20
# A title or a comment may stand above a document.
_MAX_TITLE_LINES = 5
# No log has a million lines in a row that are this short on average, and each line costs time.
_CHECKED_LINES = 2**20
_MIN_LINE_BYTES = 16


def chunks(stream: BinaryIO, give_up: Callable[[int, str], None]) -> Iterator[Chunk]:
    """Yields what should each be one record. Only a document that spans lines is held in memory."""
    lines = _lines(stream, give_up)
    head = []
    for chunk in islice(lines, _MAX_TITLE_LINES):
        if chunk[1] is not None and _OPENING.match(chunk[1]):
            head = [chunk, *islice(lines, 3)]
            break
        yield chunk
    texts = [data for _, data, _ in head if data is not None]
    if texts and len(texts) == len(head) and _opens_document(texts):
        lines = iter([_document(head, stream)])
        head = []
    for chunk in chain(head, lines):
        line, data, _ = chunk
        if data is not None and data[0] != ord("{") and _ARRAY.match(data):
            yield from map(_within_limits, _array(line, data) or [chunk])
        else:
            yield chunk if data is None or len(data) <= MAX_OBJECTS else _within_limits(chunk)


def _within_limits(chunk: Chunk) -> Chunk:
    line, data, _ = chunk
    return (line, None, False) if data and too_many_values(data) else chunk


def _lines(stream: BinaryIO, give_up: Callable[[int, str], None]) -> Iterator[Chunk]:
    number = size = 0
    while data := stream.readline(MAX_RECORD_BYTES + 1):
        number, size = number + 1, size + len(data)
        if not number % _CHECKED_LINES:
            if size < _MIN_LINE_BYTES * _CHECKED_LINES:
                give_up(number, "a million lines in a row are nearly empty")
                return
            size = 0
        unfinished = data[-1] != ord("\n")
        if unfinished and len(data) > MAX_RECORD_BYTES:
            while data and not data.endswith(b"\n"):
                data = stream.readline(_BLOCK_BYTES)
            yield number, None, False
            continue
        if number == 1:
            data = data.removeprefix(BOM_UTF8)
        if data and not data.isspace():
            yield number, data, unfinished


def _opens_document(head: list[bytes]) -> bool:
    """Whether this is a multi-line JSON value, rather than JSON Lines with a truncated first line."""
    first = head[0].strip()
    if first == b"[":
        return True
    if len(head) == 1 or not _is_unclosed(first):
        return False
    # In a valid document a comma or a bracket follows every object, so only a last element stands alone.
    alone = [line.lstrip().startswith(b"{") and _is_whole(line) for line in head[1:]]
    if first.startswith(b"[") and not all(alone):
        return first.lstrip(b"[ \t").startswith(b"{")
    followers = [line.lstrip()[:1] for line in head[2:]] + [b"]" if len(head) == 4 else b""]
    return not any(
        whole and after not in (b"]", b"}", b",") for whole, after in zip(alone, followers, strict=True)
    )


def _is_whole(data: bytes) -> bool:
    try:
        _whole(data)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


def _is_unclosed(data: bytes) -> bool:
    try:
        _whole(data)
    except (msgspec.DecodeError, RecursionError) as error:
        return "truncated" in str(error)
    return False


def _document(head: list[Chunk], stream: BinaryIO) -> Chunk:
    first = following = head[0][0]
    parts = []
    for line, data, _ in head:
        # Blank lines are put back, so that line numbers stay true.
        parts += [b"\n" * (line - following), data or b""]
        following = line + 1
    size = sum(map(len, parts))
    while size <= MAX_RECORD_BYTES and (block := stream.read(_BLOCK_BYTES)):
        parts.append(block)
        size += len(block)
    return first, b"".join(parts) if size <= MAX_RECORD_BYTES else None, True


def _array(line: int, data: bytes) -> Iterator[Chunk] | None:
    """The elements of a valid array, each with its own line, or None if it is damaged or too long."""
    if too_many_elements(data):
        return None
    try:
        elements = _elements(data)
    except (msgspec.DecodeError, RecursionError):
        return None

    def numbered(line: int) -> Iterator[Chunk]:
        start = end = 0
        for element in elements:
            gap = _BETWEEN_ELEMENTS.match(data, end)
            previous, start = start, gap.end() if gap else end
            end = start + len(element)
            line += data.count(b"\n", previous, start)
            yield line, bytes(element), False

    return numbered(line)

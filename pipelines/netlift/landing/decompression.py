"""Opening a log that may be compressed. A damaged stream ends early, and its intact part is kept."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import zstandard

from netlift.landing.entire import Transcript
from netlift.landing.s3_objects import StoredObject

# A file may expand to the larger of these. Real logs shrink about tenfold.
MAX_EXPANDED_BYTES = 256 << 20
MAX_RATIO = 200

_GZIP = (b"\x1f\x8b",)
# The second opens a skippable frame, which pzstd writes first.
_ZSTD = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")
# Small, because zstd gives all that a chunk holds at once, which can be 32,000 times its size.
_CHUNK_BYTES = 1024
_BUFFER_BYTES = 1 << 20


@dataclass
class StreamEnd:
    """Why a stream ended early, if it did."""

    truncated: bool = False
    error: str | None = None


@contextmanager
def open_log(path: Path | StoredObject | Transcript, size: int, end: StreamEnd) -> Iterator[BinaryIO]:
    """The file's content, decompressed if its first bytes say so."""
    with path.open("rb", buffering=_BUFFER_BYTES if size > _BUFFER_BYTES else 1 << 16) as file:
        magic = file.read(4)
        file.seek(0)
        if magic.startswith(_GZIP + _ZSTD):
            yield as_stream(_expand(file, magic.startswith(_GZIP), expansion_limit(size), end))
        else:
            yield file


def expansion_limit(size: int) -> int:
    return max(MAX_EXPANDED_BYTES, MAX_RATIO * size)


def as_stream(blocks: Iterator[bytes]) -> BinaryIO:
    """The blocks, none of which is empty, as a file that cannot seek."""
    return io.BufferedReader(_Stream(blocks), _BUFFER_BYTES)


def _expand(file: BinaryIO, is_gzip: bool, limit: int, end: StreamEnd) -> Iterator[bytes]:
    frame: Any = None
    total = 0
    while chunk := file.read(_CHUNK_BYTES):
        # Zeros may pad the last frame.
        while chunk := chunk if frame else chunk.lstrip(b"\0"):
            frame = frame or (
                zlib.decompressobj(31) if is_gzip else zstandard.ZstdDecompressor().decompressobj()
            )
            try:
                block = frame.decompress(chunk)
            except (zlib.error, zstandard.ZstdError):
                end.error = "the compressed data is damaged, so the rest is unread; copy the file again"
                return
            total += len(block)
            if total > limit:
                end.error = f"the file expands to over {limit >> 20} MB, so the rest is unread; decompress it"
                return
            if block:
                yield block
            chunk, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    end.truncated = frame is not None


class _Stream(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._blocks, b""))
        count = min(len(buffer), len(rest))
        buffer[:count] = rest[:count]
        self._rest = rest[count:]
        return count

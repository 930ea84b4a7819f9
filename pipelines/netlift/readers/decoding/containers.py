"""What a format is given to unpack a log that is not plain JSON, or that spans several files."""

import copy
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import IO, BinaryIO, Protocol
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import zstandard

_ZIP_ZSTANDARD = 93
_BLOCK_BYTES = 2**20


class Folder(Protocol):
    """The folder that a log is in."""

    @property
    def name(self) -> str: ...

    def open(self, relative: str) -> AbstractContextManager[BinaryIO]:
        """Raises OSError if there is no such file."""


def on_one_line(json: bytes) -> bytes:
    """Valid JSON has line breaks only where a space does as well."""
    return json.replace(b"\n", b" ")


def member_json(archive: ZipFile, name: str) -> Iterator[bytes]:
    """A zip member's JSON on one line, in blocks, so that the limits apply before it is in memory."""
    info = copy.copy(archive.getinfo(name))
    method = info.compress_type
    # `zipfile` expands the other methods without bound.
    if info.flag_bits & 1 or method not in (ZIP_STORED, ZIP_DEFLATED, _ZIP_ZSTANDARD):
        raise BadZipFile
    if method == _ZIP_ZSTANDARD:
        # `zipfile` knows Zstandard only from Python 3.14, so it is asked for the bytes as they are stored.
        info.compress_type, info.file_size = ZIP_STORED, info.compress_size
        del info.CRC
    with archive.open(info) as stored:
        member: IO[bytes] = stored
        if method == _ZIP_ZSTANDARD:
            member = zstandard.ZstdDecompressor().stream_reader(stored, read_across_frames=True)
        while block := member.read(_BLOCK_BYTES):
            yield on_one_line(block)

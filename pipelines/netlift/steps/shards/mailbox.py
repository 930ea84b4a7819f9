"""The files that a step and its shards pass to each other through the lake.

Each is a typed record, with any frames as Parquet, so reading one runs no code. They are encrypted under the
pseudonym key, since a task names raw paths and private patterns.
"""

import io
import os
from collections.abc import Collection
from contextlib import suppress
from importlib.metadata import version
from typing import TypeVar

import msgspec
import polars as pl
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from netlift.errors import NetliftError
from netlift.lake.store import WORK, Lake

Record = TypeVar("Record")

# The cipher takes under 2 GB at a time.
_BLOCK_BYTES = 256 << 20


def encode(record: object) -> bytes:
    return msgspec.msgpack.encode(record, enc_hook=_to_parquet)


def decode(content: bytes, kind: type[Record]) -> Record:
    return msgspec.msgpack.decode(content, type=kind, dec_hook=lambda _, frame: pl.read_parquet(frame))


def _to_parquet(frame: pl.DataFrame) -> bytes:
    frame.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


class Mailbox:
    """The files of one step of one run."""

    def __init__(self, lake: Lake, key: bytes, run_id: str, step: str) -> None:
        self._lake = lake
        self._cipher = AESGCM(key)
        self._folder = f"{WORK}/{run_id}/{step}"

    def put(self, name: str, record: object) -> None:
        content, blocks = memoryview(encode(record)), []
        for number, start in enumerate(range(0, len(content), _BLOCK_BYTES)):
            nonce, block = os.urandom(12), content[start : start + _BLOCK_BYTES]
            blocks.append((nonce, self._cipher.encrypt(nonce, block, self._context(name, number))))
        self._lake.put(f"{self._folder}/{name}", msgspec.msgpack.encode(blocks))

    def get(self, name: str, kind: type[Record]) -> Record | None:
        """None if there is no such file."""
        if (stored := self._lake.get(f"{self._folder}/{name}")) is None:
            return None
        try:
            blocks = enumerate(msgspec.msgpack.decode(stored, type=list[tuple[bytes, bytes]]))
            content = b"".join(self._cipher.decrypt(*block, self._context(name, n)) for n, block in blocks)
            return decode(content, kind)
        except (InvalidTag, msgspec.DecodeError):
            raise NetliftError(
                f"{self._lake.url}/{self._folder}/{name} is damaged, or from another version of netlift. "
                "Give every worker the same version, and start the run again."
            ) from None

    def clear(self) -> None:
        self._lake.delete(self._folder)

    def _context(self, name: str, block: int) -> bytes:
        return f"{version('netlift')} {self._folder}/{name} {block}".encode()


def clear_abandoned(lake: Lake, open_runs: Collection[str]) -> None:
    with suppress(FileNotFoundError):
        for path in lake.fs.ls(f"{lake.root}/{WORK}", detail=False):
            if (run_id := path.rstrip("/").rpartition("/")[2]) not in open_runs:
                lake.delete(f"{WORK}/{run_id}")

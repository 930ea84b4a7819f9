"""Logs on S3-compatible storage."""

import io
import os
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, BinaryIO

from fsspec.utils import glob_translate

from netlift.lake import s3
from netlift.landing.url_file import UrlFile

_WILDCARD = re.compile(r"[*?\[]")
# A request costs about as much as reading this many bytes.
_BLOCK_BYTES = 8 << 20


@dataclass(frozen=True, slots=True)
class StoredObject(UrlFile):
    """An S3 object, with the `Path` methods that landing uses. Its key is not normalized: `//` stays."""

    size: int
    endpoint: str | None

    def stat(self) -> os.stat_result:
        return os.stat_result((0, 0, 0, 0, 0, 0, self.size, 0, 0, 0))

    def open(self, mode: str, buffering: int) -> BinaryIO:
        cache = "readahead" if buffering else "none"
        file = s3.connect(self.endpoint).open(self.url, mode, block_size=_BLOCK_BYTES, cache_type=cache)
        return io.BufferedReader(file, buffering or 1)


def list_objects(pattern: str, endpoint: str | None) -> Iterator[tuple[StoredObject, int]]:
    """The objects at a key, under a prefix or in a glob, each with its time of change in nanoseconds."""
    client = s3.connect(endpoint)
    with s3.reaching(pattern):
        found: dict[str, Any] = client.find(fixed_part(pattern), detail=True)
        if not found:
            # A bucket that is missing would look empty.
            client.call_s3("list_objects_v2", Bucket=client.split_path(pattern)[0], MaxKeys=1)
    for key, entry in sorted(found.items()):
        url = s3.SCHEME + key
        if entry["type"] == "file" and not key.endswith("/") and covers(pattern, url):
            # Times are whole seconds, so the ETag tells two versions of one second apart.
            within = zlib.crc32(entry.get("ETag", "").encode()) % 10**9
            yield (
                StoredObject(url, entry["size"], endpoint),
                int(entry["LastModified"].timestamp()) * 10**9 + within,
            )


def fixed_part(pattern: str) -> str:
    """The folders before the first wildcard."""
    start, *rest = _WILDCARD.split(pattern, maxsplit=1)
    return start.rpartition("/")[0] if rest else start.rstrip("/")


def covers(pattern: str, url: str) -> bool:
    """Whether a source names the object, or a folder above it."""
    return bool(_matcher(pattern).match(url))


@lru_cache
def _matcher(pattern: str) -> re.Pattern[str]:
    pattern = pattern.rstrip("/")
    glob = re.sub(r"(?<=[^/])\*\*+", "*", re.sub(r"(?<=/)\*\*+(?=[^/*])", "**/*", pattern))
    wild = glob_translate(glob).removesuffix(r"\Z")
    return re.compile(rf"(?:{re.escape(pattern)}|{wild})(?:/|\Z)")

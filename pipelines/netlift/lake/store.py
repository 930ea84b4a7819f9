"""Parquet parts and the manifests that list the live ones.

A part is written once, under a name of its own, and counts only when a manifest lists it. So a
killed writer leaves nothing that a reader sees, and no rename is needed, which object stores lack.
"""

import io
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import BinaryIO

import fsspec
import msgspec
import polars as pl

from netlift.config import Config, load_config
from netlift.errors import UsageError
from netlift.lake import s3
from netlift.workspace import FORMAT_VERSION, Workspace, refuse_newer_format

# How many objects are fetched in parallel.
_PARALLEL_READS = 16
# The folder through which a step and its shards pass their work.
WORK = "work"
_PART = re.compile(r".+/landed_on=[\d-]+/[0-9a-f]{32}\.parquet")


class Part(msgspec.Struct, frozen=True):
    """One Parquet file of one table. `path` is relative to the lake."""

    table: str
    path: str
    rows: int
    # What the part is about, such as one date's results. A newer part may replace it by this tag.
    tag: str = ""


class _Manifest(msgspec.Struct, frozen=True):
    added: tuple[Part, ...] = ()
    removed: tuple[str, ...] = ()
    # It lists every live part, so no earlier manifest is needed.
    whole: bool = False


class _Format(msgspec.Struct, frozen=True):
    version: int


class Lake:
    """A lake as it stood when it was first read, plus this object's own commits."""

    def __init__(self, url: str, endpoint: str | None = None) -> None:
        self.url, self.endpoint, self.is_remote = url, endpoint, s3.is_url(url)
        if self.is_remote:
            self.fs, self.root = s3.connect(endpoint), url.removeprefix(s3.SCHEME)
        else:
            self.fs, self.root = fsspec.core.url_to_fs(url)

    def check_format(self) -> None:
        """Refuses a newer lake, and stamps any other with today's version before it is written to."""
        stored, stamp = self.get("format.json"), msgspec.json.encode(_Format(FORMAT_VERSION))
        if stored is not None:
            refuse_newer_format(stored, self.url)
        if stored != stamp:
            self.put("format.json", stamp)

    def parts(self, table: str | None = None) -> list[Part]:
        """The live parts of a table, or of all, oldest commit first."""
        return [part for part in self._live.values() if table in (None, part.table)]

    def urls(self, parts: Iterable[Part]) -> list[str]:
        return [f"{self.url}/{part.path}" for part in parts]

    def read(self, parts: Sequence[Part], schema: pl.Schema | None = None) -> pl.DataFrame:
        """Some parts' columns, or only those of `schema`. A column that a part predates is NULL."""
        frames = [pl.DataFrame(schema=schema)]
        for file in self._opened(parts):
            stored = pl.scan_parquet(file)
            wanted = [name for name in stored.collect_schema() if schema is None or name in schema]
            frames.append(stored.select(wanted).collect())
        return pl.concat(frames, how="diagonal_relaxed")

    def write(self, table: str, frame: pl.DataFrame, *, tag: str = "") -> Part:
        """Stores a part in today's folder. It is not live until it is committed."""
        path = f"{table}/landed_on={datetime.now(UTC):%Y-%m-%d}/{uuid.uuid4().hex}.parquet"
        buffer = io.BytesIO()
        frame.write_parquet(buffer, compression="zstd", compression_level=1, statistics=False)
        self.put(path, buffer.getvalue())
        return Part(table, path, frame.height, tag)

    def commit(self, added: Iterable[Part], removed: Iterable[Part] = ()) -> None:
        """Makes some parts live and retires others, all at once. The caller holds the writer's lock."""
        manifest = _Manifest(tuple(added), tuple(part.path for part in removed))
        if not manifest.added and not manifest.removed:
            return
        live = self._live
        last = max((int(name.removesuffix(".json")) for name in self._manifest_names()), default=0)
        self.put(f"manifests/{last + 1:012d}.json", msgspec.json.encode(manifest), replace=False)
        _apply(manifest, live)
        for path in manifest.removed:
            self.fs.rm_file(f"{self.root}/{path}")

    def checkpoint(self, max_manifests: int) -> None:
        """Replaces the manifests by one, once there are many. The caller holds the writer's lock."""
        names = self._manifest_names()
        if len(names) > max_manifests:
            manifest = _Manifest(tuple(self._read_live().values()), whole=True)
            number = int(names[-1].removesuffix(".json")) + 1
            self.put(f"manifests/{number:012d}.json", msgspec.json.encode(manifest), replace=False)
            for name in names:
                self.fs.rm_file(f"{self.root}/manifests/{name}")

    def sweep(self) -> None:
        """Deletes what killed writers left. The caller holds the lock, and no worker is writing parts."""
        live = self._read_live()
        self.delete(WORK)
        for found in self.fs.find(self.root):
            path = found.removeprefix(f"{self.root}/")
            if path.endswith(".partial") or (_PART.fullmatch(path) and path not in live):
                self.fs.rm_file(found)

    def holds(self, part: Part) -> bool:
        return bool(self.fs.exists(f"{self.root}/{part.path}"))

    def delete(self, path: str) -> None:
        """A file or a folder that no manifest lists, if it is there."""
        # `rm` would read brackets in the workspace's path as a glob.
        for found in self.fs.find(f"{self.root}/{path}"):
            with suppress(FileNotFoundError):
                self.fs.rm_file(found)
        if not self.is_remote:
            shutil.rmtree(f"{self.root}/{path}", ignore_errors=True)

    def get(self, path: str) -> bytes | None:
        with s3.reaching(self.url):
            try:
                return bytes(self.fs.cat_file(f"{self.root}/{path}"))
            except FileNotFoundError:
                return None

    def put(self, path: str, content: bytes, *, replace: bool = True) -> None:
        """Writes a file whole or not at all."""
        target = f"{self.root}/{path}"
        if not self.is_remote:
            self.fs.makedirs(target.rpartition("/")[0], exist_ok=True)
            self.fs.pipe_file(f"{target}.partial", content)
            self.fs.mv(f"{target}.partial", target)
        else:
            # The lock covers one workspace only. A conditional write stops another from undoing a commit.
            with s3.reaching(self.url):
                self.fs.pipe_file(target, content, mode="overwrite" if replace else "create")

    def _opened(self, parts: Sequence[Part]) -> Iterator[BinaryIO]:
        targets = [f"{self.root}/{part.path}" for part in parts]
        if self.is_remote:
            with ThreadPoolExecutor(_PARALLEL_READS) as pool, s3.reaching(self.url):
                for start in range(0, len(targets), _PARALLEL_READS):
                    yield from map(
                        io.BytesIO, pool.map(self.fs.cat_file, targets[start : start + _PARALLEL_READS])
                    )
        else:
            for target in targets:
                with self.fs.open(target, "rb") as file:
                    yield file

    def _manifest_names(self) -> list[str]:
        self.fs.invalidate_cache()
        with s3.reaching(self.url):
            names = [path.rpartition("/")[2] for path in self.fs.find(f"{self.root}/manifests")]
        return sorted(name for name in names if name.endswith(".json"))

    @cached_property
    def _live(self) -> dict[str, Part]:
        return self._read_live()

    def _read_live(self) -> dict[str, Part]:
        manifests = []
        for name in reversed(self._manifest_names()):
            if (stored := self.get(f"manifests/{name}")) is None:
                # A checkpoint has replaced it since the listing.
                return self._read_live()
            manifests.append(msgspec.json.decode(stored, type=_Manifest))
            if manifests[-1].whole:
                break
        live: dict[str, Part] = {}
        for manifest in reversed(manifests):
            _apply(manifest, live)
        return live


def open_lake(workspace: Workspace, config: Config | None = None) -> Lake:
    """The workspace's lake, wherever its settings put it."""
    storage = (config or load_config(workspace)).storage
    if storage.lake is None:
        return Lake(str(workspace.lake))
    lake = Lake(storage.lake.rstrip("/"), storage.endpoint)
    if (stored := lake.get("format.json")) is not None:
        refuse_newer_format(stored, lake.url)
    elif (workspace.lake / "manifests").exists():
        raise UsageError(
            f"{lake.url} is empty, and this workspace's history is in {workspace.lake}. "
            "Copy that folder's contents there first."
        )
    else:
        # `sweep` could mistake other files for a killed writer's leftovers, and delete them.
        with s3.reaching(lake.url):
            others = [key for key in lake.fs.find(lake.root) if not key.endswith(("/", "/format.json"))]
        if others and lake.get("format.json") is None:
            raise UsageError(f"{lake.url} holds other files. Give `storage.lake` a folder of its own.")
    return lake


def _apply(manifest: _Manifest, live: dict[str, Part]) -> None:
    for path in manifest.removed:
        del live[path]
    live.update((part.path, part) for part in manifest.added)

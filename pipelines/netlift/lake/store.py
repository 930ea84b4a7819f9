"""Parquet parts and the manifests that list the live ones.

A part is written once, under a name of its own, and counts only when a manifest lists it. So a
killed writer leaves nothing that a reader sees, and no rename is needed, which object stores lack.
"""

import hashlib
import io
import os
import re
import shutil
import uuid
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import fsspec
import msgspec
import polars as pl
from polars.exceptions import PanicException

from netlift.config import Config, load_config
from netlift.errors import DamageError, UsageError
from netlift.lake import s3
from netlift.workspace import FORMAT_VERSION, OWNER_ONLY, Workspace, refuse_newer_format

# How many objects are fetched in parallel.
_PARALLEL_READS = 16
# The folder through which a step and its shards pass their work.
WORK = "work"
_PART = re.compile(r".+/landed_on=[\d-]+/[0-9a-f]{32}\.parquet")
REMEDY = (
    "Restore the lake from a backup. Without one, run `netlift verify --repair` and then `netlift run`, "
    "which lands again what the sources still hold."
)


class Part(msgspec.Struct, frozen=True):
    """One Parquet file of one table. `path` is relative to the lake."""

    table: str
    path: str
    rows: int
    # What the part is about, such as one date's results. A newer part may replace it by this tag.
    tag: str = ""
    # Of the file as it was written. Format 1 recorded neither; `integrity.seal` adds them.
    size: int | None = None
    sha256: str | None = None

    def describing(self, content: bytes) -> "Part":
        return msgspec.structs.replace(self, size=len(content), sha256=hashlib.sha256(content).hexdigest())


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
        files = self._opened(parts)
        for part in parts:
            try:
                frames.append(_decode(part, next(files), schema))
            except (FileNotFoundError, ValueError, pl.exceptions.PolarsError, PanicException) as error:
                fault = "is missing" if isinstance(error, FileNotFoundError) else "is damaged"
                raise DamageError(f"{self.url}/{part.path} {fault}. {REMEDY}") from error
        files.close()
        return pl.concat(frames, how="diagonal_relaxed")

    def write(self, table: str, frame: pl.DataFrame, *, tag: str = "") -> Part:
        """Stores a part in today's folder. It is not live until it is committed."""
        path = f"{table}/landed_on={datetime.now(UTC):%Y-%m-%d}/{uuid.uuid4().hex}.parquet"
        buffer = io.BytesIO()
        frame.write_parquet(buffer, compression="zstd", compression_level=1, statistics=False)
        self.put(path, buffer.getvalue())
        return Part(table, path, frame.height, tag).describing(buffer.getvalue())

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
            with suppress(FileNotFoundError):
                self.fs.rm_file(f"{self.root}/{path}")

    def checkpoint(self, max_manifests: int) -> None:
        """Replaces the manifests by one, once there are many. The caller holds the writer's lock."""
        if len(self._manifest_names()) > max_manifests:
            self.relist(())

    def relist(self, described: Iterable[Part]) -> None:
        """Replaces the manifests by one, with these entries in place of those for the same files."""
        names, entries = self._manifest_names(), {part.path: part for part in described}
        live = {path: entries.get(path, part) for path, part in self._read_live().items()}
        manifest = _Manifest(tuple(live.values()), whole=True)
        number = int(names[-1].removesuffix(".json")) + 1
        self.put(f"manifests/{number:012d}.json", msgspec.json.encode(manifest), replace=False)
        self._live = live
        for name in names:
            self.fs.rm_file(f"{self.root}/manifests/{name}")

    def sizes(self) -> dict[str, int]:
        """Every file in the lake's folder, listed or not."""
        with s3.reaching(self.url):
            found = self.fs.find(self.root, detail=True)
        return {
            # A link's own size is not its file's.
            name.removeprefix(f"{self.root}/"): self.fs.size(name) if info.get("islink") else info["size"]
            for name, info in found.items()
        }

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
            _write_local(Path(self.root), Path(target), content)
        else:
            # The lock covers one workspace only. A conditional write stops another from undoing a commit.
            with s3.reaching(self.url):
                self.fs.pipe_file(target, content, mode="overwrite" if replace else "create")

    def _opened(self, parts: Sequence[Part]) -> Generator[BinaryIO]:
        paths = [part.path for part in parts]
        if self.is_remote:
            with ThreadPoolExecutor(_PARALLEL_READS) as pool:
                for start in range(0, len(parts), _PARALLEL_READS):
                    for content in pool.map(self.get, paths[start : start + _PARALLEL_READS]):
                        if content is None:
                            raise FileNotFoundError
                        yield io.BytesIO(content)
        else:
            for path in paths:
                with self.fs.open(f"{self.root}/{path}", "rb") as file:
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
        manifests, names = [], self._manifest_names()
        for number in range(int(names[-1].removesuffix(".json")) if names else 0, 0, -1):
            path = f"manifests/{number:012d}.json"
            if (stored := self.get(path)) is None and self._manifest_names() != names:
                # A checkpoint has replaced it since the listing.
                return self._read_live()
            try:
                manifests.append(msgspec.json.decode(stored or b"", type=_Manifest))
            except ValueError:
                raise DamageError(
                    f"{self.url}/{path} is {'missing' if stored is None else 'damaged'}. Restore the lake "
                    "from a backup. Without one, move the lake away and run netlift again, which lands what "
                    "the sources still hold, and then repeat every `netlift forget`."
                ) from None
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


def _decode(part: Part, file: BinaryIO, schema: pl.Schema | None) -> pl.DataFrame:
    if schema is None and part.sha256:
        # A part is read whole to be rewritten, which would give damaged content a good checksum.
        if hashlib.sha256(content := file.read()).hexdigest() != part.sha256:
            raise ValueError
        file = io.BytesIO(content)
    stored = pl.scan_parquet(file)
    wanted = [name for name in stored.collect_schema() if schema is None or name in schema]
    return stored.select(wanted).collect()


def _write_local(root: Path, target: Path, content: bytes) -> None:
    """A new file or folder is no more open than the lake's own."""
    root.mkdir(OWNER_ONLY, parents=True, exist_ok=True)
    mode = root.stat().st_mode & 0o777
    for folder in reversed(target.relative_to(root).parents):
        (root / folder).mkdir(mode, exist_ok=True)
    partial = Path(f"{target}.partial")
    partial.touch(mode & 0o666)
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        # Otherwise a power cut can leave an empty file under the final name.
        os.fsync(file.fileno())
    partial.replace(target)


def _apply(manifest: _Manifest, live: dict[str, Part]) -> None:
    for path in manifest.removed:
        del live[path]
    live.update((part.path, part) for part in manifest.added)

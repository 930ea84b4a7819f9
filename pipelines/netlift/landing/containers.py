"""Opening a log that is a zip archive or a SQLite database. Its format unpacks it into JSON Lines."""

import shutil
import sqlite3
import tempfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from io import BufferedReader
from pathlib import Path, PurePosixPath
from posixpath import normpath
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile

import zstandard

from netlift import readers
from netlift.landing.agent_folders import SQLITE, WRITE_AHEAD_LOG
from netlift.landing.decompression import StreamEnd, as_stream, expansion_limit, open_log
from netlift.landing.discovery import LogFile
from netlift.landing.s3_objects import StoredObject

_ZIP = b"PK\x03\x04"
_COMPRESSED = (".gz", ".zst", ".zstd")
# The last two are what `zipfile` raises for some damaged headers.
_DAMAGE = (
    BadZipFile,
    zlib.error,
    zstandard.ZstdError,
    EOFError,
    sqlite3.Error,
    ValueError,
    NotImplementedError,
)


@dataclass(frozen=True)
class Folder:
    """The folder of a log, for a format that keeps a session in several files."""

    log: Path | StoredObject

    @property
    def name(self) -> str:
        return PurePosixPath(str(self.log)).parent.name

    def open(self, relative: str) -> AbstractContextManager[BinaryIO]:
        # The files of one folder are compressed together or not at all.
        name = relative + (self.log.suffix if self.log.suffix.lower() in _COMPRESSED else "")
        if isinstance(self.log, Path):
            if not (path := self.log.parent / name).is_file():
                raise FileNotFoundError(name)
            return open_log(path, path.stat().st_size, StreamEnd())
        scheme, _, key = self.log.url.partition("://")
        return open_log(replace(self.log, url=f"{scheme}://{normpath(f'{key}/../{name}')}"), 0, StreamEnd())


def folder_of(file: LogFile) -> Folder | None:
    return Folder(file.path) if isinstance(file.path, Path | StoredObject) else None


@contextmanager
def open_records(file: LogFile, end: StreamEnd) -> Iterator[BinaryIO]:
    """The file as JSON text. An archive or a database that no format knows gives none."""
    with open_log(file.path, file.size, end) as stream:
        start = stream.peek(len(SQLITE)) if isinstance(stream, BufferedReader) else b""
        if not start.startswith((_ZIP, SQLITE)):
            yield stream
            return
        blocks = _from_zip(stream) if start.startswith(_ZIP) else _from_sqlite(file, stream)
        with closing(blocks):
            yield as_stream(_guarded(blocks, expansion_limit(file.size), end))


def _guarded(blocks: Iterator[bytes], limit: int, end: StreamEnd) -> Iterator[bytes]:
    total = 0
    try:
        for block in blocks:
            total += len(block)
            if total > limit:
                end.error = f"the file expands to over {limit >> 20} MB, so the rest is unread; split it"
                return
            yield block
    except _DAMAGE as error:
        if getattr(error, "sqlite_errorname", "").startswith(
            ("SQLITE_BUSY", "SQLITE_READONLY", "SQLITE_CANTOPEN")
        ):
            raise OSError("the database is locked; it will be read on the next run") from error
        end.error = "the archive or database is damaged, so the rest is unread; copy the file again"


def _from_zip(stream: BinaryIO) -> Generator[bytes, None, None]:
    with ExitStack() as stack:
        if not stream.seekable():
            packed, stream = stream, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(packed, stream)
        archive = stack.enter_context(ZipFile(stream))
        for each in readers.FORMATS:
            yield from each.from_zip(archive) if each.from_zip else ()


def _from_sqlite(file: LogFile, stream: BinaryIO) -> Generator[bytes, None, None]:
    with ExitStack() as stack:
        address = _address_in_place(file.path, stream) or _copied(file, stream, stack)
        database = stack.enter_context(closing(sqlite3.connect(address, uri=True, isolation_level=None)))
        database.text_factory = bytes
        # One transaction, so that every table is seen as it was at one moment.
        database.executescript("pragma trusted_schema = off; pragma query_only = on; begin")
        for each in readers.FORMATS:
            yield from each.from_sqlite(database) if each.from_sqlite else ()


def _address_in_place(path: object, stream: BinaryIO) -> str | None:
    """How to open a database so that nothing beside it is written or created. None if only a copy can be."""
    if not isinstance(path, Path) or not stream.seekable():
        return None
    if Path(f"{path}{WRITE_AHEAD_LOG}").exists():
        return f"{path.as_uri()}?mode=ro&readonly_shm=1" if Path(f"{path}-shm").exists() else None
    # In this mode, a database without its log has no writer, and even a reader would create the log.
    logs_ahead = stream.read(20)[18:] == b"\2\2"
    return f"{path.as_uri()}?mode=ro&immutable={logs_ahead:d}"


def _copied(file: LogFile, stream: BinaryIO, stack: ExitStack) -> str:
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "store"
    with copy.open("wb") as target:
        shutil.copyfileobj(stream, target)
    if folder := folder_of(file):
        name = file.path.stem if file.path.suffix.lower() in _COMPRESSED else file.path.name
        with (
            suppress(FileNotFoundError),
            folder.open(name + WRITE_AHEAD_LOG) as source,
            Path(f"{copy}{WRITE_AHEAD_LOG}").open("wb") as target,
        ):
            shutil.copyfileobj(source, target)
    return copy.as_uri()

"""`Format`, and the `Log` that a reader is given: it yields typed records, and counts all the others."""

import re
from collections.abc import Callable, Container, Iterator, Sequence, Set
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from pathlib import PurePath
from sqlite3 import Connection
from typing import Any, BinaryIO, TypeVar
from zipfile import ZipFile

import msgspec

from netlift.config.sources import Source
from netlift.parsing.fields import FieldError
from netlift.readers.decoding import framing
from netlift.readers.decoding.containers import Folder
from netlift.readers.decoding.limits import MAX_OBJECTS, MAX_REJECTS, MAX_VALUES, TOO_DEEP, too_deep
from netlift.readers.decoding.pruning import pruned
from netlift.readers.decoding.salvage import NOT_AN_OBJECT, Damage, salvage
from netlift.records import Account, Reject, Session

T = TypeVar("T")

# How much of a file is searched to detect its format.
PROBE_RECORDS = 1000
PROBE_BYTES = 16 * 2**20

_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_top_level = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_KEY = re.compile(rb'"([\w -]{1,40})"\s*:')
_OPENING = re.compile(rb"[\s\0]*[\[{]")
_TYPE_NAME = re.compile(r"[A-Za-z][\w:-]{0,47}", re.ASCII)
_MAX_IGNORED_TYPES = 100
# The only messages of msgspec that are known to quote nothing from the record.
_SAFE_MESSAGE = re.compile(r"Expected `[a-z |]+`(, got `[a-z]+`)?|Object missing required field `\w+`")


class Format(msgspec.Struct, frozen=True):
    """A log format: how to recognize it, and how to read it."""

    name: str
    # Given the top-level keys of one record, says whether the file is in this format.
    claims: Callable[[Set[str]], bool]
    read: Callable[["Log"], Iterator[Session]]
    # Built-in formats are asked in rising order, so one that claims common keys needs a high number.
    order: int = 0
    # Raise it when a built-in reader gives other records for the same bytes, and files are landed again.
    # 0 is left out of `readers.VERSION`, so that workspaces from before formats had versions stay current.
    version: int = 1
    # The names in a source's `fields` that a built-in reader applies. Any other is an error.
    fields: Set[str] = frozenset()
    # Where the keys are not enough to tell the format: the record's bytes must also hold this.
    marker: re.Pattern[bytes] | None = None
    # For a built-in format in an archive or a database: its content as JSON Lines, or nothing if it is
    # another's. The lines are then claimed and read like those of any file, within the same limits.
    from_zip: Callable[[ZipFile], Iterator[bytes]] | None = None
    from_sqlite: Callable[[Connection], Iterator[bytes]] | None = None


class Log:
    """A stream of JSON records, read once."""

    def __init__(self, stream: BinaryIO, name: str, source: Source, account: Account) -> None:
        self.name = name
        self.source = source
        self.folder: Folder | None = None
        self._account = account
        self._chunks = self._watched(framing.chunks(stream, self.give_up))
        self._latest: bytes | dict[str, Any] = {}
        self._decode: Callable[[bytes], Any] = msgspec.json.decode
        self.bytes_read = 0
        # Since the last session was yielded.
        self.unknown_records = 0
        self.stream_failed = False
        self._claims: Callable[[Set[str]], bool] = lambda _: False

    def _watched(self, chunks: Iterator[framing.Chunk]) -> Iterator[framing.Chunk]:
        account = self._account
        try:
            for chunk in chunks:
                if len(account.rejects) >= MAX_REJECTS and 2 * len(account.rejects) > account.records:
                    self.give_up(None, f"over {MAX_REJECTS:,} records were rejected")
                    return
                yield chunk
        except Exception:
            self.stream_failed = True
            raise

    @property
    def stem(self) -> str:
        return PurePath(self.name).stem

    def beside(self, relative: str) -> Iterator[dict[str, Any]]:
        """The records of another file of the same session, or none if it is missing."""
        if self.folder is None or relative == self.name:
            return
        with suppress(FileNotFoundError), self.folder.open(relative) as stream:
            other = Log(stream, relative, self.source, Account())
            yield from (record for _, record in other.records(dict[str, Any]))

    def choose(self, formats: Sequence[Format]) -> Format | None:
        """Detects the format from the first records, which are kept for its reader."""
        seen: list[framing.Chunk] = []
        # Keys found in damaged text. They identify a broken record's format, so that it is rejected with
        # a reason, and so that a valid object inside it is not taken for another format.
        broken: set[str] = set()
        for keys in self._probe(seen, broken):
            texts = (seen[0][1] or b"", seen[-1][1] or b"") if seen else ()
            marked = [each for each in formats if not each.marker or each.claims(keys) or each.claims(broken)]
            marked = [each for each in marked if not each.marker or any(map(each.marker.search, texts))]
            if any(each.claims(keys) for each in marked):
                chosen = next(each for each in marked if each.claims(keys) or each.claims(broken))
                self._claims = chosen.claims
                self._chunks = chain(_drain(seen), self._chunks)
                return chosen
        for line, data, _ in seen:
            if data is None:
                self._reject_size(line)
        return None

    def _probe(self, seen: list[framing.Chunk], broken: set[str]) -> Iterator[Set[str]]:
        size = 0
        any_whole = False
        for chunk in self._chunks:
            seen.append(chunk)
            line, data, _ = chunk
            if data is not None:
                size += len(data)
                whole = self._keys(data, line)
                any_whole |= bool(whole)
                if not any_whole and _OPENING.match(data):
                    broken.update(key.decode() for key in _KEY.findall(data, 0, 2**16))
                yield from whole
            if len(seen) >= PROBE_RECORDS or (size > PROBE_BYTES and len(seen) >= 3):
                break
        if not any_whole:
            yield broken

    def _keys(self, data: bytes, line: int) -> list[Set[str]]:
        try:
            return [_top_level(data).keys()]
        except _UNREADABLE:
            return [found.keys() for _, found in salvage(data, line, self._claims) if isinstance(found, dict)]

    def records(
        self, schema: type[T], repair: Callable[[dict[str, Any]], T | None] = lambda _: None
    ) -> Iterator[tuple[int, T]]:
        """Yields each record as `schema`, with its line.

        An object that does not fit is passed to `repair`. That returns the record, or raises FieldError, or
        returns None to leave it rejected.
        """
        self.expect(schema)
        account = self._account
        for line, data, unfinished in self._chunks:
            if data is None:
                self._reject_size(line)
                continue
            self.bytes_read += len(data)
            try:
                record = self._decode(data)
            except _UNREADABLE as error:
                yield from self._recover((line, data, unfinished), error, self._decode, repair)
                continue
            account.records += 1
            if too_deep(data):
                self.reject(line, TOO_DEEP)
            else:
                self._latest = data
                yield line, record

    def expect(self, schema: Any) -> None:
        """Decodes the records that follow as `schema`."""
        self._decode = _decoder(schema)

    def pruned_records(self, schema: type[T]) -> Iterator[tuple[int, T]]:
        """Like `records`, but a field or an element of the wrong type is left out, and counted."""
        return self.records(
            schema, lambda fields: pruned(fields, schema, lambda name: self.ignore(f"unreadable:{name}"))
        )

    def latest(self) -> dict[str, Any]:
        """Every field of the record that was yielded last, for a source with its own field names."""
        if isinstance(self._latest, dict):
            return self._latest
        pieces = salvage(self._latest, 1, self._claims)
        return next((piece for _, piece in pieces if isinstance(piece, dict)), {})

    def _recover(
        self,
        chunk: tuple[int, bytes, bool],
        error: Exception,
        decode: Callable[[bytes], T],
        repair: Callable[[dict[str, Any]], T | None],
    ) -> Iterator[tuple[int, T]]:
        first, data, unfinished = chunk
        mismatch: Exception | None = error
        try:
            value = msgspec.json.decode(data)
            value = value if isinstance(value, dict) else Damage(NOT_AN_OBJECT)
            pieces = iter([(first, Damage(TOO_DEEP) if too_deep(data) else value)])
        except _UNREADABLE:
            pieces, mismatch = salvage(data, first, self._claims), None
        for line, piece in pieces:
            if isinstance(piece, Damage) and piece.cut_short and unfinished:
                self._account.pending += 1
                continue
            self._account.records += 1
            if isinstance(piece, Damage):
                self.reject(line, piece.reason)
                continue
            try:
                record = _fit(piece, mismatch, decode, repair)
            except FieldError as fault:
                self.reject(line, str(fault))
            except RecursionError:
                self.reject(line, TOO_DEEP)
            else:
                self._latest = piece
                yield line, record

    def reject(self, line: int | None, reason: str) -> None:
        """Rejects a record that cannot be used. The reason must quote nothing from it."""
        self._account.rejects.append(Reject(line, reason))

    def give_up(self, line: int | None, reason: str) -> None:
        """Records that the reader stops before the end. What was landed from the file before is kept."""
        self.reject(line, f"{reason}, so the rest of the file is unread")
        self._account.is_whole = False

    def named_after_file(self, event_digests: list[int]) -> None:
        """Says that a session has only the file's name for an id, and gives a hash of each of its events."""
        self._account.event_digests = event_digests

    def ignore(self, kind: str) -> None:
        """Counts a record, or a part of one, whose type holds nothing for netlift."""
        ignored = self._account.ignored
        # The name comes from the log and is printed, so it must look like a type and not like text.
        if kind not in ignored and (len(ignored) >= _MAX_IGNORED_TYPES or not _TYPE_NAME.fullmatch(kind)):
            kind = "other"
        ignored[kind] = ignored.get(kind, 0) + 1

    def unknown(self, kind: str) -> None:
        """Counts a record whose type the reader has never met. Many mean that the format has changed."""
        self.unknown_records += 1
        self.ignore(kind)

    def pass_over(self, kind: str | None, known: Container[str]) -> None:
        """Counts a record that is not read, as ignored if its type is `known`, and as unknown if not."""
        (self.ignore if kind in known else self.unknown)(kind or "other")

    def _reject_size(self, line: int) -> None:
        self._account.records += 1
        limit = framing.MAX_RECORD_BYTES // 2**20
        self.reject(
            line,
            f"the line or JSON document is over {limit} MB, {MAX_OBJECTS:,} objects or {MAX_VALUES:,} "
            "values; write smaller records as JSON Lines",
        )


@lru_cache(maxsize=64)
def _decoder(schema: Any) -> Callable[[bytes], Any]:
    return msgspec.json.Decoder(schema).decode


def _drain(chunks: list[framing.Chunk]) -> Iterator[framing.Chunk]:
    """Yields the chunks and frees each, since one can be very large."""
    chunks.reverse()
    while chunks:
        yield chunks.pop()


def _fit(
    fields: dict[str, Any],
    mismatch: Exception | None,
    decode: Callable[[bytes], T],
    repair: Callable[[dict[str, Any]], T | None],
) -> T:
    """The fields as a record. `mismatch` is the decoder's error, if it has already tried them."""
    if mismatch is None:
        try:
            return decode(msgspec.json.encode(fields))
        except msgspec.DecodeError as error:
            mismatch = error
    if (repaired := repair(fields)) is not None:
        return repaired
    problem, _, place = str(mismatch).rpartition(" - at `$")
    safe = _SAFE_MESSAGE.match(problem or place)
    field = place.strip(".`") if problem else "the record"
    raise FieldError(f"{field}: {safe[0][0].lower() + safe[0][1:] if safe else 'the value is not allowed'}")

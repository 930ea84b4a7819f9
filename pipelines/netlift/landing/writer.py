"""Writes sessions in parts of bounded size, leaving out duplicates and those without consent."""

from collections import Counter, defaultdict
from concurrent.futures import Executor, Future

import polars as pl

from netlift.lake import Lake, Part
from netlift.lake.tables import FRAGMENTS
from netlift.landing.batch import Batch, with_event_totals
from netlift.privacy.consent import Refusals
from netlift.privacy.redaction import Redactor
from netlift.records import Session

_BATCH_BYTES = 12 << 20
# Every run opens every part of fragments, so one holds those of many batches.
_FRAGMENTS_PER_PART = 50_000
_IDS = pl.Schema({"fragment_id": FRAGMENTS["fragment_id"]})


class Writer:
    """`thread` stores one batch while the next is read, which Polars does mostly without the GIL."""

    def __init__(self, lake: Lake, redactor: Redactor, run_id: str, thread: Executor) -> None:
        self._lake, self._redactor, self._run_id, self._thread = lake, redactor, run_id, thread
        self._batch = Batch(redactor)
        self._storing: Future[None] | None = None
        self._known = lake.read(lake.parts("fragments"), _IDS)["fragment_id"]
        self._refusals = Refusals(lake, redactor.pseudonyms)
        self._fragments = pl.DataFrame()
        self._parts: list[Part] = []
        # Raw ids that have yet to join the refusals.
        self.refused: set[str] = set()
        # By file. They are complete after `finish`.
        self.held: defaultdict[str, list[int]] = defaultdict(list)
        self.duplicates: Counter[str] = Counter()
        self.withheld: Counter[str] = Counter()

    def add(self, session: Session, source: str, file_key: str) -> None:
        if self._batch.size > _BATCH_BYTES:
            self._wait()
            self._storing = self._thread.submit(self._store, self._batch, self.refused)
            self._batch, self.refused = Batch(self._redactor), set()
        self._batch.add(session, source, file_key)

    def finish(self) -> list[Part]:
        self._wait()
        self._store(self._batch, self.refused)
        self._write_fragments()
        return [*self._parts, *self._refusals.write()]

    def _wait(self) -> None:
        if self._storing:
            self._storing.result()

    def _store(self, batch: Batch, refused: set[str]) -> None:
        self._refusals.add(self._redactor.name_list(list(refused)))
        if not batch.size:
            return
        fragments = batch.fragments()
        ids, files = fragments["fragment_id"], fragments["file_key"]
        self._refusals.add_erased(fragments, self._run_id)
        allowed = ~self._refusals.cover(fragments["session_id"])
        # This way round, only the batch's ids are put in a hash table, and not all of history's.
        copies = self._known.filter(self._known.is_in(ids.implode()))
        is_new = allowed & ids.is_first_distinct() & ~ids.is_in(copies.implode())
        self.withheld.update(files.filter(~allowed))
        self.duplicates.update(files.filter(allowed & ~is_new))
        for key, held in fragments.filter(allowed).group_by("file_key").agg("fragment_id").rows():
            self.held[key] += held
        if not is_new.any():
            return
        self._known.append(ids.filter(is_new))
        events = batch.events(fragments, is_new)
        self._parts.append(part := self._lake.write("events", events))
        fragments = with_event_totals(fragments.filter(is_new), events)
        self._fragments = self._fragments.vstack(fragments.with_columns(events_part=pl.lit(part.path)))
        if self._fragments.height >= _FRAGMENTS_PER_PART:
            self._write_fragments()

    def _write_fragments(self) -> None:
        if self._fragments.height:
            self._parts.append(self._lake.write("fragments", self._fragments))
        self._fragments = pl.DataFrame()

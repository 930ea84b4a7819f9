"""Labelling the assembled sessions. Labels are kept in the lake, so each message is classified once."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import duckdb
import msgspec
import polars as pl

from netlift.assembly.merge import run_script
from netlift.labeling.cascade import Cascade
from netlift.labeling.category import categorise
from netlift.labeling.classifier import Classification, Exchange
from netlift.labeling.feedback import languages
from netlift.labeling.task_kind import task_kinds
from netlift.lake import Lake, Part
from netlift.lake.sql import create_view, quote
from netlift.lake.tables import LABELS
from netlift.sql import load_sql

Classify = Callable[[Sequence[Exchange]], Iterable[tuple[Exchange, Classification]]]

_CATEGORIES = {
    "session_id": pl.String, "request_seq": pl.Int64, "task_category": pl.String, "task_kind": pl.String
}  # fmt: skip
_BATCH_ROWS = 50_000
# A language model's labels cost money, so they are stored often: a killed run loses at most one batch.
_LLM_BATCH_ROWS = 2_000


def label_messages(
    database: duckdb.DuckDBPyConnection, lake: Lake, cascade: Cascade, advance: Callable[[int, int], None]
) -> None:
    """Fills `landed.labels`."""
    run_script(database, "find_exchanges")
    default = cascade.default
    versions = {classifier.version for classifier in (default, cascade.llm) if classifier}
    cache = _LabelCache(database, lake, advance, versions)
    cache.fill(
        "from exchanges where not is_first",
        default.version,
        lambda batch: zip(batch, default.classify(batch), strict=True),
    )
    # A first message holds no feedback. Its language says whether the classifier could have read any.
    cache.fill(
        "from exchanges where is_first",
        default.version,
        lambda batch: zip(batch, languages([e.text for e in batch]), strict=True),
    )
    database.execute("create or replace temp table sent_to_llm (digest varchar)")
    if cascade.llm:
        _choose_for_llm(database, cascade)
        cache.fill(
            load_sql(__package__, "exchanges_for_llm"),
            cascade.llm.version,
            cascade.llm.answers,
            _LLM_BATCH_ROWS,
        )
    cache.open_labels()
    database.execute("set variable default_classifier = ?", [default.version])
    database.execute("set variable llm_classifier = ?::varchar", [cascade.llm and cascade.llm.version])
    run_script(database, "choose_labels")


def label_categories(database: duckdb.DuckDBPyConnection) -> None:
    """Fills `landed.categories`, from each session's opening request."""
    frames = [pl.DataFrame(schema=_CATEGORIES)]
    for openings in _batches(database, load_sql(__package__, "opening_requests")):
        frames.append(
            openings.select("session_id", "request_seq", categorise(openings), task_kinds(openings["text"]))
        )
    database.register("categories", pl.concat(frames))
    database.execute("create or replace table landed.categories as from categories")


class _LabelCache:
    """The stored labels of the sessions in `exchanges`. The lake's history of labels is read once."""

    def __init__(
        self,
        database: duckdb.DuckDBPyConnection,
        lake: Lake,
        advance: Callable[[int, int], None],
        versions: set[str],
    ) -> None:
        self.database, self.lake, self.advance = database, lake, advance
        self._added: list[Part] = []
        parts = [part for part in lake.parts("labels") if part.tag in versions]
        create_view(database, "lake_labels", lake, parts, LABELS)
        database.execute(
            "create or replace temp table earlier_labels as "
            "from lake_labels where session_id in (select session_id from exchanges)"
        )

    def open_labels(self) -> None:
        """Creates the view `labels`."""
        create_view(self.database, "new_labels", self.lake, self._added, LABELS)
        self.database.execute(
            "create or replace temp view labels as from earlier_labels union all by name from new_labels"
        )

    def fill(self, query: str, version: str, classify: Classify, rows: int = _BATCH_ROWS) -> None:
        """Classifies the exchanges of `query` that have no label yet, and stores the labels."""
        self.open_labels()
        stored = f"from labels where classifier = {quote(version)}"
        missing = f"from ({query}) anti join ({stored}) using (session_id, key, digest)"
        done, total = 0, self.database.execute(f"select count(*) {missing}").fetchall()[0][0]
        for frame in _batches(self.database, missing, rows):
            exchanges = _exchanges(frame)
            results: dict[Exchange, Classification] = {}
            try:
                results.update(classify(list(dict.fromkeys(exchanges))))
            finally:
                answered = frame.filter([exchange in results for exchange in exchanges])
                self._store(answered, [results[e] for e in exchanges if e in results], version)
            done += frame.height
            self.advance(done, total)

    def _store(self, messages: pl.DataFrame, results: Sequence[Classification], version: str) -> None:
        if results:
            labelled = pl.read_json(msgspec.json.encode(results), schema=LABELS)
            labelled = labelled.with_columns(
                *messages.select("session_id", "key", "digest"), classifier=pl.lit(version)
            )
            self._added.append(self.lake.write("labels", labelled, tag=version))
            self.lake.commit(self._added[-1:])


def _choose_for_llm(database: duckdb.DuckDBPyConnection, cascade: Cascade) -> None:
    frames = _batches(database, "from exchanges where not is_first")
    digests = [frame.filter(cascade.needs_llm(_exchanges(frame))).select("digest") for frame in frames]
    for frame in digests:
        database.register("doubtful", frame)
        database.execute("insert into sent_to_llm from doubtful")


def _batches(
    database: duckdb.DuckDBPyConnection, query: str, rows: int = _BATCH_ROWS
) -> Iterator[pl.DataFrame]:
    """DuckDB may hand over far fewer rows than were asked for, and each batch has a fixed cost."""
    held = pl.DataFrame()
    for piece in database.sql(query).to_arrow_reader(rows):
        held = held.vstack(pl.DataFrame(piece))
        if held.height >= rows:
            yield held.head(rows).rechunk()
            held = held.slice(rows)
    if held.height:
        yield held.rechunk()


def _exchanges(frame: pl.DataFrame) -> list[Exchange]:
    return [Exchange(*row) for row in frame.select("text", "context", "previous", "action").iter_rows()]

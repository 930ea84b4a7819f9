"""Labelling the assembled sessions. Labels are kept in the lake, so each message is classified once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import duckdb
import msgspec
import polars as pl

from netlift.assembly.merge import run_script
from netlift.labeling.cascade import Cascade
from netlift.labeling.category import categorise
from netlift.labeling.classifier import Classification, Exchange
from netlift.labeling.feedback import languages
from netlift.lake import Lake
from netlift.lake.sql import create_view
from netlift.lake.tables import LABELS

Answers = Callable[[Sequence[Exchange]], Iterable[tuple[Exchange, Classification]]]

_BATCH_ROWS = 50_000
# Paid labels are stored this often, which bounds what a kill wastes.
_PAID_BATCH_ROWS = 2_000

_OPENINGS = """
    select session_id, text, source_format, tools::varchar as tools
    from landed.sessions
    left join (
        select session_id, arg_min(text, seq) as text from landed.events
        where author = 'human' and thread = 'main' and turn = 1
        group by session_id
    ) using (session_id)
"""


def label_messages(
    database: duckdb.DuckDBPyConnection, lake: Lake, cascade: Cascade, advance: Callable[[int, int], None]
) -> None:
    """Fills `landed.labels`."""
    run_script(database, "find_exchanges")
    store = _Store(database, lake, advance)
    default = cascade.default
    store.fill("not opens", default.version, lambda batch: zip(batch, default.classify(batch), strict=True))
    # A first message judges nothing, but its language says whether a silent session could have been read.
    store.fill(
        "opens", default.version, lambda batch: zip(batch, languages([e.text for e in batch]), strict=True)
    )
    database.execute("create or replace temp table referred (digest varchar)")
    if cascade.llm:
        _refer(database, cascade)
        store.fill("digest in (from referred)", cascade.llm.version, cascade.llm.answers, _PAID_BATCH_ROWS)
    create_view(database, "labels", lake, lake.parts("labels"), LABELS)
    database.execute("set variable default_classifier = ?", [default.version])
    database.execute("set variable llm_classifier = ?::varchar", [cascade.llm and cascade.llm.version])
    run_script(database, "choose_labels")


def label_categories(database: duckdb.DuckDBPyConnection) -> None:
    """Fills `landed.categories`."""
    frames = [pl.DataFrame(schema={"session_id": pl.String, "task_category": pl.String})]
    for openings in _batches(database, _OPENINGS):
        frames.append(openings.select("session_id", task_category=categorise(openings)))
    database.register("categories", pl.concat(frames))
    database.execute("create or replace table landed.categories as from categories")


@dataclass(frozen=True)
class _Store:
    database: duckdb.DuckDBPyConnection
    lake: Lake
    advance: Callable[[int, int], None]

    def fill(self, condition: str, version: str, answers: Answers, rows: int = _BATCH_ROWS) -> None:
        """Gives the lake this classifier's labels for the exchanges that meet `condition`."""
        parts = [part for part in self.lake.parts("labels") if part.tag == version]
        create_view(self.database, "labels", self.lake, parts, LABELS)
        missing = f"from exchanges anti join labels using (session_id, key, digest) where {condition}"
        done, total = 0, self.database.execute(f"select count(*) {missing}").fetchall()[0][0]
        for frame in _batches(self.database, missing, rows):
            exchanges = _exchanges(frame)
            verdicts: dict[Exchange, Classification] = {}
            try:
                verdicts.update(answers(list(dict.fromkeys(exchanges))))
            finally:
                answered = frame.filter([exchange in verdicts for exchange in exchanges])
                self._keep(answered, [verdicts[e] for e in exchanges if e in verdicts], version)
            done += frame.height
            self.advance(done, total)

    def _keep(self, messages: pl.DataFrame, verdicts: Sequence[Classification], version: str) -> None:
        if verdicts:
            labelled = pl.read_ndjson(msgspec.json.Encoder().encode_lines(verdicts), schema=LABELS)
            labelled = labelled.with_columns(
                *messages.select("session_id", "key", "digest"), classifier=pl.lit(version)
            )
            self.lake.commit([self.lake.write("labels", labelled, tag=version)])


def _refer(database: duckdb.DuckDBPyConnection, cascade: Cascade) -> None:
    frames = _batches(database, "from exchanges where not opens")
    digests = [frame.filter(cascade.needs_llm(_exchanges(frame))).select("digest") for frame in frames]
    for frame in digests:
        database.register("chosen", frame)
        database.execute("insert into referred from chosen")


def _batches(
    database: duckdb.DuckDBPyConnection, query: str, rows: int = _BATCH_ROWS
) -> Iterator[pl.DataFrame]:
    return map(pl.DataFrame, database.sql(query).to_arrow_reader(rows))


def _exchanges(frame: pl.DataFrame) -> list[Exchange]:
    return [Exchange(*row) for row in frame.select("text", "context", "previous").iter_rows()]

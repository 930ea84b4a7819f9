"""A workspace's own signals that are questions. Answers are kept in the lake, so each is paid for once."""

import logging
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime

import duckdb
import polars as pl

from netlift.assembly.merge import run_script
from netlift.config.definitions import OwnSignal
from netlift.config.labeling import LanguageModel
from netlift.labeling.llm.endpoint import Endpoint, EndpointError
from netlift.labeling.llm.questions import Answer, ask, question_key
from netlift.lake import Lake
from netlift.lake.sql import create_view
from netlift.lake.tables import ANSWERS
from netlift.privacy.redaction import Redactor
from netlift.sql import load_sql

log = logging.getLogger(__name__)

# A killed run loses at most this many answers.
_BATCH_QUESTIONS = 100
_TEXTLESS = "textless"


@dataclass(frozen=True)
class AnswerStore:
    """The lake's table `answers`. A part's tag says how its evidence was redacted."""

    lake: Lake
    redactor: Redactor
    keep_text: bool

    @property
    def _tag(self) -> str:
        return self.redactor.pseudonyms.of("stamp", self.redactor.version) if self.keep_text else _TEXTLESS

    def add(self, answers: pl.DataFrame) -> None:
        if answers.height:
            self.lake.commit([self.lake.write("answers", self._redacted(answers), tag=self._tag)])

    def apply_privacy(self) -> None:
        """Evidence quotes the logs, so it follows a change in `privacy` as they do."""
        if stale := [part for part in self.lake.parts("answers") if part.tag != self._tag]:
            rows = self._redacted(self.lake.read(stale))
            self.lake.commit([self.lake.write("answers", rows, tag=self._tag)], stale)

    def _redacted(self, answers: pl.DataFrame) -> pl.DataFrame:
        evidence = self.redactor.text(answers["evidence"]) if self.keep_text else pl.lit(None, pl.String)
        return answers.with_columns(evidence=evidence)


@dataclass
class Questions:
    signals: Mapping[str, OwnSignal]
    settings: LanguageModel
    store: AnswerStore
    # None to use stored answers only. It becomes None when the endpoint fails.
    endpoint: Endpoint | None
    # Sessions that were active since then may grow, and are asked about later.
    ended_before: datetime | None = None

    def add_signals(self, database: duckdb.DuckDBPyConnection) -> None:
        """Adds to `landed.own_signals` and `landed.own_metrics`, and notes what is left to ask."""
        self.ask_open(database)
        run_script(database, "add_answers")

    def ask_open(self, database: duckdb.DuckDBPyConnection) -> None:
        """Asks about those sessions of `landed` that have their text and no answer."""
        model = self.settings.model
        rows = [
            (
                name,
                question_key(model, signal.ask),
                " ".join(signal.ask.split()),
                signal.polarity,
                f"llm-{model}",
            )
            for name, signal in self.signals.items()
            if signal.ask
        ]
        columns = ["signal_type", "question_key", "question", "polarity", "detector"]
        database.register("questions", pl.DataFrame(rows, columns, orient="row"))
        database.execute("set variable salt = ?", [self.store.redactor.pseudonyms.of("text", "")])
        run_script(database, "open_transcripts")
        self._open_answers(database)
        if self.endpoint is None:
            return
        query = load_sql(__package__, "questions_to_ask")
        wanted = database.sql(query, params={"ended_before": self.ended_before}).pl()
        try:
            for batch in wanted.iter_slices(_BATCH_QUESTIONS):
                self._ask_batch(database, self.endpoint, batch)
        except EndpointError as error:
            if self.settings.on_failure == "stop":
                raise
            self.endpoint = None
            later = (
                "until a later run asks again"
                if self.store.keep_text
                else "for good, as their text is not kept"
            )
            log.warning("%s Sessions whose questions are unanswered stay unmeasured %s.", error, later)
        self._open_answers(database)

    def _open_answers(self, database: duckdb.DuckDBPyConnection) -> None:
        create_view(database, "answers", self.store.lake, self.store.lake.parts("answers"), ANSWERS)
        run_script(database, "open_answers")

    def _ask_batch(
        self, database: duckdb.DuckDBPyConnection, endpoint: Endpoint, batch: pl.DataFrame
    ) -> None:
        chosen = {"chosen": batch["session_id"].unique().to_list()}
        steps = dict(database.execute(load_sql(__package__, "read_transcripts"), chosen).fetchall())
        answers: dict[int, Answer | None] = {}
        failures: list[EndpointError] = []

        def ask_one(row: int) -> None:
            try:
                if not failures:
                    answers[row] = ask(endpoint, batch["question"][row], steps[batch["session_id"][row]])
            except EndpointError as error:
                failures.append(error)

        pool = ThreadPoolExecutor(self.settings.concurrency)
        try:
            list(pool.map(ask_one, range(batch.height)))
        finally:
            pool.shutdown(cancel_futures=True)
            given = {row: answer for row, answer in answers.items() if answer}
            refused = len(answers) - len(given)
            # A rare refusal is about its session, and is not paid for again. Many are the endpoint's fault.
            self._store(batch, answers if refused <= len(given) else given)
        if failures:
            raise failures[0]
        if refused > max(1, len(given)):
            raise EndpointError(
                "The labelling endpoint refused the questions, or did not answer in the form asked for. "
                "It must support structured output (response_format json_schema)."
            )

    def _store(self, batch: pl.DataFrame, answers: Mapping[int, Answer | None]) -> None:
        now = datetime.now(UTC).replace(tzinfo=None)
        rows = [
            batch.row(row, named=True)
            | {"is_yes": answer and answer.is_yes, "evidence": answer and answer.evidence, "answered_at": now}
            for row, answer in answers.items()
        ]
        self.store.add(pl.DataFrame(rows, ANSWERS))

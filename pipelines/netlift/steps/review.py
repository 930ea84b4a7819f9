"""What `netlift review` does to a workspace. The lock is held only to read and to write, never to wait."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import SystemRandom

import duckdb
import polars as pl

from netlift import reviewing
from netlift.config import Config, load_config
from netlift.errors import NetliftError, UsageError
from netlift.labeling.classifier import Exchange
from netlift.labeling.llm import FewShotClassifier
from netlift.lake import Lake, open_lake
from netlift.reviewing.files import Message, read_answers, write_messages
from netlift.reviewing.messages import read_messages
from netlift.reviewing.sampling import draw_sessions
from netlift.reviewing.store import counted_reviews, is_done, read_reviews, store_answers, store_draw
from netlift.sql import load_sql
from netlift.steps.runs.job import days_of, utc_now
from netlift.steps.runs.lock import writer_lock
from netlift.warehouse.experiments import last_published_date
from netlift.warehouse.publish import open_warehouse
from netlift.workspace import Workspace

DEFAULT_SIZE = 400
_LLM_BATCH = 500


@dataclass(frozen=True)
class Standing:
    """Numbers of drawn sessions. Those `held_back` are done, but come after many that were skipped."""

    counted: int
    held_back: int
    unfinished: int


@dataclass(frozen=True)
class Imported:
    stored: int
    unfilled: int
    unknown: int


def open_review(workspace: Workspace, size: int | None) -> list[Message]:
    """The messages of the unfinished sessions, and of as many new ones as make up `size`.

    To ask for no size, or for the size of the unfinished draw, is to go on with that draw.
    """
    config = load_config(workspace)
    if not config.privacy.keep_text:
        raise UsageError("A review shows messages, and with `privacy.keep_text: false` the lake has none.")
    frame = _reviewable(workspace, config)
    models = {stratum.partition("|")[2] for stratum in frame["stratum"].unique()}
    with _locked(workspace) as lake:
        reviews = read_reviews(lake)
        unfinished = reviews.filter(~is_done()).join(
            frame, on="session_id", how="semi", maintain_order="left"
        )
        texts = read_messages(workspace, lake, set(unfinished["session_id"]), models)
        waiting = _with_texts(unfinished, texts)
        sessions = waiting["session_id"].unique(maintain_order=True)
        resumes = len(sessions) > 0 and size in (None, waiting["draw_size"][-1])
        size = len(sessions) if resumes else size or DEFAULT_SIZE
        messages = _as_messages(waiting.filter(pl.col("session_id").is_in(sessions.head(size).implode())))
        if size > len(sessions):
            frame = frame.with_columns(was_drawn=pl.col("session_id").is_in(reviews["session_id"].implode()))
            drawn = draw_sessions(frame, size - len(sessions), SystemRandom())
            texts = read_messages(workspace, lake, set(drawn["session_id"]), models)
            messages += _store_draw(lake, drawn.with_columns(draw_size=size), texts)
    return messages


def save(workspace: Workspace, answers: Mapping[str, Collection[str]], reviewer: str) -> int:
    if not answers:
        return 0
    with _locked(workspace) as lake:
        return store_answers(lake, answers, reviewer)


def standing(workspace: Workspace) -> Standing:
    with _locked(workspace) as lake:
        reviews = read_reviews(lake)
    drawn, done, counted = (
        rows["session_id"].n_unique()
        for rows in (reviews, reviews.filter(is_done()), counted_reviews(reviews))
    )
    return Standing(counted, done - counted, drawn - done)


def export(workspace: Workspace, size: int | None, path: Path) -> list[Message]:
    if path.is_dir() or not path.parent.is_dir():
        raise UsageError(f"Cannot write {path}. Name a file in a folder that exists.")
    if path.is_file() and path.stat().st_size:
        _refuse_to_lose_work(workspace, path)
    if messages := open_review(workspace, size):
        write_messages(path, messages)
    return messages


def import_file(workspace: Workspace, path: Path) -> Imported:
    answers = read_answers(path)
    filled = {name: labels for name, labels in answers.items() if labels is not None}
    if not filled:
        raise UsageError(f'No row of {path} has "labels" filled in. Write [] where none applies.')
    with _locked(workspace) as lake:
        new = _unsaved(lake, filled)
        unknown = len(new) - store_answers(lake, new, "file")
    if unknown == len(filled):
        raise UsageError(
            f"No id in {path} is known here. It is another workspace's, or its sessions are erased."
        )
    return Imported(len(filled) - unknown, len(answers) - len(filled), unknown)


def ask_llm(workspace: Workspace, size: int | None) -> int:
    """Returns how many messages the endpoint refused. If it fails, the answers so far are kept."""
    settings = load_config(workspace).labeling.llm
    if settings is None:
        raise UsageError(f"--llm needs an endpoint. Set labeling.llm in {workspace.settings}.")
    llm, refused = FewShotClassifier(settings), 0
    waiting = [message for message in open_review(workspace, size) if message.labels is None]
    for start in range(0, len(waiting), _LLM_BATCH):
        batch, found = waiting[start : start + _LLM_BATCH], {}
        try:
            for exchange, result in llm.answers([message.exchange for message in batch]):
                if result.covered:
                    found[exchange] = [held.label for held in result.labels]
        finally:
            answers = {message.id: found[message.exchange] for message in batch if message.exchange in found}
            save(workspace, answers, llm.version)
        refused += len(batch) - len(answers)
    return refused


@contextmanager
def _locked(workspace: Workspace) -> Iterator[Lake]:
    if open_lake(workspace).get("format.json") is None:
        raise UsageError(f"There is no lake in {workspace.root} yet. Run `netlift run` first.")
    workspace.create()
    with writer_lock(workspace, "netlift review"):
        lake = open_lake(workspace)
        lake.check_format()
        yield lake


def _reviewable(workspace: Workspace, config: Config) -> pl.DataFrame:
    with open_warehouse(workspace) as database:
        window = {"as_of": last_published_date(database), "days": days_of(None, config)}
        window["days"] = window["as_of"] and window["days"]
        try:
            frame: pl.DataFrame = database.sql(
                load_sql(reviewing.__name__, "reviewable_sessions"), params=window
            ).pl()
        except duckdb.CatalogException as error:
            raise NetliftError("The warehouse is an earlier release's. Run `netlift run` first.") from error
    return frame


def _store_draw(lake: Lake, drawn: pl.DataFrame, texts: pl.DataFrame) -> list[Message]:
    # A letter first, so that no spreadsheet takes an id for a number.
    tokens = pl.Series(
        [f"r{SystemRandom().getrandbits(48):012x}" for _ in range(len(drawn))], dtype=pl.String
    )
    rows = drawn.with_columns(token=tokens, drawn_at=utc_now()).join(texts, on="session_id")
    rows = rows.with_columns(id=pl.format("{}-{}", "token", "number"), labels=None).sort("place", "number")
    if rows.height:
        store_draw(lake, rows.drop("token", "number", "text", "context", "previous"))
    return _as_messages(rows)


def _with_texts(reviews: pl.DataFrame, texts: pl.DataFrame) -> pl.DataFrame:
    """Leaves out a session that has lost a message since it was drawn."""
    keys = ["session_id", "key", "text_length"]
    rows = reviews.join(texts.unique(keys), on=keys, how="left", nulls_equal=True, maintain_order="left")
    return rows.filter(pl.col("text").is_not_null().all().over("session_id"))


def _as_messages(rows: pl.DataFrame) -> list[Message]:
    return [
        Message(name, Exchange(*texts), None if labels is None else tuple(labels))
        for name, labels, *texts in rows.select("id", "labels", "text", "context", "previous").iter_rows()
    ]


def _unsaved(lake: Lake, answers: Mapping[str, frozenset[str]]) -> dict[str, frozenset[str]]:
    """A label that was exported and comes back unchanged stays its reviewer's."""
    stored: dict[str, Sequence[str]] = dict(
        read_reviews(lake).drop_nulls("labels").select("id", "labels").rows()
    )
    return {name: labels for name, labels in answers.items() if stored.get(name) != sorted(labels)}


def _refuse_to_lose_work(workspace: Workspace, path: Path) -> None:
    try:
        filled = {name: labels for name, labels in read_answers(path).items() if labels is not None}
    except UsageError as error:
        raise UsageError(f"{path} exists, and is no review that can be read. Name another file.") from error
    with _locked(workspace) as lake:
        if _unsaved(lake, filled):
            raise UsageError(f"{path} has labels that were not imported. Import it, or name another file.")

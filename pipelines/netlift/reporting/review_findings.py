"""The classifier's accuracy on these users, and the report's line on which figures are corrected."""

from dataclasses import dataclass

import duckdb
import polars as pl

from netlift.labeling.classifier import LABELS
from netlift.labeling.feedback.accuracy import Accuracy
from netlift.reporting.disclosure import MIN_USERS
from netlift.reporting.formatting import Finding, join_names, label, plural
from netlift.reporting.leaderboard import WINDOW_SESSIONS, Board, Report
from netlift.sql import load_sql

_LEAST_EXAMPLES = 10


@dataclass(frozen=True)
class Reviewed:
    sessions: int
    messages: int
    # The language models among the reviewers, and how many of the messages they labelled.
    models: tuple[str, ...]
    model_labelled: int
    # A ratio is None if it rests on few messages.
    accuracy: tuple[Accuracy, ...]


def read_reviewed(database: duckdb.DuckDBPyConnection, report: Report) -> Reviewed | None:
    """None if the window has no review, or too few users' for a public report."""
    query = load_sql(__package__, "reviewed_messages", window_sessions=WINDOW_SESSIONS)
    try:
        rows: pl.DataFrame = database.sql(query, params=report.window).pl()
    except duckdb.CatalogException:
        return None
    sessions, users = rows["session_id"].n_unique(), rows["user_key"].drop_nulls().n_unique()
    if not sessions or (report.disclosure.public and (users or sessions) < MIN_USERS):
        return None
    by_model = rows["reviewer"].filter(rows["reviewer"].str.starts_with("llm-"))
    accuracy = tuple(_accuracy(rows, name) for name in LABELS)
    return Reviewed(sessions, len(rows), tuple(by_model.unique().sort()), len(by_model), accuracy)


def describe_reviews(
    database: duckdb.DuckDBPyConnection, board: Board, reviewed: Reviewed | None, classifiers: tuple[str, ...]
) -> list[Finding]:
    lines = []
    if reviewed:
        by_model = f", {reviewed.model_labelled:,} of them model-labelled" * bool(reviewed.models)
        size = f"{plural(reviewed.messages, 'message')} of {plural(reviewed.sessions, 'session')}"
        lines.append(f"Reviewed: {size}{by_model}.")
        if measured := [
            f"{row.label.replace('_', ' ')} {_shown(row.precision)} and {_shown(row.recall)}"
            for row in reviewed.accuracy
            if row.precision is not None or row.recall is not None
        ]:
            lines.append(f"The classifier's precision and recall on these users: {'; '.join(measured)}.")
        if set(reviewed.models) & set(classifiers):
            lines.append("The same language model labels messages in runs, and cannot find its own errors.")
    rows = database.execute(load_sql(__package__, "corrected_metrics"), board.parameters).fetchall()
    for source, how in (("reviews", "Corrected by the reviews"), ("length", "Evened out for session length")):
        if names := [label(metric).lower() for by, metric in rows if by == source]:
            lines.append(f"{how}: the effects on {join_names(names, len(names))}. Raw rates are not.")
    return [Finding("Labels", " ".join(lines))] if lines else []


def _accuracy(rows: pl.DataFrame, name: str) -> Accuracy:
    """Each message stands for as many as the inverse of its probability."""
    true, given = (rows[column].list.contains(name).to_numpy() for column in ("labels", "predicted"))
    weight = 1 / rows["probability"].to_numpy()
    hits = weight @ (true & given)
    precision, recall = (
        float(hits / (weight @ marks)) if marks.sum() >= _LEAST_EXAMPLES else None for marks in (given, true)
    )
    f1 = None if recall is None else float(2 * hits / (weight @ true + weight @ given))
    return Accuracy(name, int(true.sum()), precision, recall, f1)


def _shown(ratio: float | None) -> str:
    return "unknown" if ratio is None else f"{ratio:.2f}"

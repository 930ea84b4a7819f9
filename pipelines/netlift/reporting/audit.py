"""What a reader needs to check the work: definitions, what was left out, gates and versions."""

import json
from dataclasses import dataclass
from typing import Any

import duckdb

from netlift.labeling.classifier import LABELS
from netlift.reporting.leaderboard import WINDOW_SESSIONS, Report
from netlift.reporting.review_findings import Reviewed, read_reviewed
from netlift.sql import load_sql


@dataclass(frozen=True)
class Metric:
    name: str
    description: str
    direction: int
    is_rate: bool
    is_conditional: bool
    null_when: str | None


@dataclass(frozen=True)
class Audit:
    metrics: tuple[Metric, ...]
    # Name, description and polarity.
    signals: tuple[tuple[str, str, int], ...]
    sessions: int
    earlier_sessions: int
    unread_files: int
    unread_records: int
    # Each reason for leaving something out, with a count. Paths and ids never enter a report.
    left_out: tuple[tuple[str, int], ...]
    # Stage, suite, checks passed and checks run.
    gates: tuple[tuple[str, str, int, int], ...]
    classifiers: tuple[str, ...]
    llm_failed: int
    versions: dict[str, str]
    seed: int | None
    reviewed: Reviewed | None = None

    @property
    def other_classifiers(self) -> list[str]:
        """Those that the shipped accuracy figures do not describe."""
        return [name for name in self.classifiers if not name.startswith("default-")]


# In the column order of session_counts.sql (after its first), unscored_calls.sql and skipped_input.sql.
_REASONS = (
    "Sessions from before the window",
    "Sessions that name no model",
    "Tool calls that failed through no fault of the model (network, quota, sandbox)",
    "Tool calls whose outcome the log does not show",
    "Tool calls that were declined or cancelled",
    "Files in no known format (see the table files)",
    "Files that could not be opened (see the table files)",
    "Records that could not be read (see the table rejects)",
    "Sessions, or parts of them, without consent",
    "Copies of sessions that were already counted",
    "Sources, files, dates and sessions that the setting exclude lists",
)


def read_audit(database: duckdb.DuckDBPyConnection, report: Report) -> Audit:
    def rows(name: str, parameters: object = None) -> list[tuple[Any, ...]]:
        query = load_sql(__package__, name, window_sessions=WINDOW_SESSIONS)
        return database.execute(query, parameters).fetchall()

    [run] = rows("published_run", {"as_of": report.as_of}) or [(None, None, None, None)]
    counts, versions, excluded = (json.loads(text or "{}") for text in run[:3])
    [(sessions, *unused)] = rows("session_counts", report.window)
    [calls] = rows("unscored_calls", report.window)
    [files] = rows("skipped_input")
    numbers = [*unused, *calls, *files, sum(map(len, excluded.values()))]
    signals = database.execute(
        "select signal_type, description, polarity from signal_types order by polarity desc, origin desc, 1"
    ).fetchall()
    classifiers = rows("classifiers_used", {**report.window, "labels": list(LABELS)})
    return Audit(
        metrics=tuple(Metric(*row) for row in rows("metric_definitions")),
        signals=tuple(signals),
        sessions=sessions,
        earlier_sessions=unused[0],
        unread_files=files[0] + files[1],
        unread_records=files[2],
        left_out=tuple((why, number) for why, number in zip(_REASONS, numbers, strict=True) if number),
        gates=tuple(rows("gate_totals")),
        classifiers=tuple(name for (name,) in classifiers),
        llm_failed=counts.get("llm_failed", 0),
        versions=versions,
        seed=run[3],
        reviewed=read_reviewed(database, report),
    )

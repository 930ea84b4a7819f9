"""The queries of `netlift explain`: one session in full, or example signals."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import duckdb

from netlift.errors import UsageError
from netlift.sql import load_sql


@dataclass(frozen=True)
class Call:
    turn: int | None
    position: int
    thread: str
    action: str
    outcome: str
    error_class: str | None
    rule: str | None
    repaired_at: int | None


@dataclass(frozen=True)
class Signal:
    session_id: str
    turn: int | None
    position: int
    ts: datetime | None
    signal_type: str
    polarity: int
    model: str | None
    detector: str
    confidence: float | None
    evidence: str | None


@dataclass(frozen=True)
class Reply:
    turn: int
    ts: datetime | None
    model: str | None


@dataclass(frozen=True)
class Story:
    """All that the warehouse knows of one session."""

    session_id: str
    model: str | None
    source_format: str
    stratum: str
    started_at: datetime | None
    replies: Sequence[Reply]
    calls: Sequence[Call]
    signals: Sequence[Signal]
    metrics: Sequence[tuple[str, float | None]]


@dataclass(frozen=True)
class Examples:
    """A sample of signals, each from a different session, and how many there are in all."""

    model: str | None
    signal_type: str | None
    signal_count: int
    session_count: int
    signals: Sequence[Signal]


_SIGNAL = "session_id, turn, position, ts, signal_type, polarity, model, detector, confidence, evidence"


def read_story(database: duckdb.DuckDBPyConnection, asked: str) -> Story:
    session_id = _find_session(database, asked.strip())

    def rows(columns: str, table: str, order: str) -> list[tuple]:  # type: ignore[type-arg]
        query = f"select {columns} from {table} where session_id = ? order by {order}"
        return database.execute(query, [session_id]).fetchall()

    ((model, source_format, stratum, started_at),) = rows(
        "model, source_format, stratum, started_at", "sessions", "1"
    )
    call = "turn, position, thread, coalesce(command, tool, ''), outcome, error_class, rule, repaired_at"
    return Story(
        session_id,
        model,
        source_format,
        stratum,
        started_at,
        replies=[Reply(*row) for row in rows("turn, ts, model", "turns", "turn")],
        calls=[Call(*row) for row in rows(call, "tool_calls", "position")],
        signals=[Signal(*row) for row in rows(_SIGNAL, "signals", "position, signal_type")],
        metrics=rows("metric, value", "session_metrics", "metric"),
    )


def read_examples(
    database: duckdb.DuckDBPyConnection, model: str | None, signal_type: str | None, limit: int
) -> Examples:
    """A fixed sample, drawn by hash, so that neither the newest nor the longest sessions fill it."""
    if model is not None:
        models = "select model from sessions union select model from signals"
        model = _choose("model", model, _column(database, models))
    if signal_type is not None:
        spelled = signal_type.strip().replace("-", "_").replace(" ", "_")
        signal_type = _choose("signal", spelled, _column(database, "select signal_type from signal_types"))
    parameters = {"model": model, "type": signal_type}
    (counts,) = database.execute(load_sql(__package__, "count_signals"), parameters).fetchall()
    sample = load_sql(__package__, "sample_signals", columns=_SIGNAL)
    rows = database.execute(sample, parameters | {"limit": limit}).fetchall()
    return Examples(model, signal_type, counts[0], counts[1], [Signal(*row) for row in rows])


def _find_session(database: duckdb.DuckDBPyConnection, asked: str) -> str:
    """The id itself, or the only one that begins with it, with or without its namespace."""
    matches = _column(database, load_sql(__package__, "sessions_by_prefix"), asked=asked)
    if len(matches) == 1 or asked in matches:
        return matches[0]
    if matches:
        raise UsageError(
            f"Several sessions begin with {asked!r}, such as {', '.join(matches)}. Give more of the id."
        )
    nearest = _column(database, load_sql(__package__, "nearest_session"), asked=asked[:200])
    raise UsageError(
        f"There is no session {asked!r}." + "".join(f" The nearest is {name}." for name in nearest)
    )


def _choose(what: str, asked: str, known: list[str]) -> str:
    for name in sorted(known, key=lambda name: name != asked):
        if name.lower() == asked.strip().lower():
            return name
    nearest = difflib.get_close_matches(asked.lower(), known, n=1)
    advice = f"Did you mean {nearest[0]}?" if nearest else f"Use one of: {', '.join(sorted(known)[:20])}."
    raise UsageError(f"There is no {what} {asked!r}. {advice}")


def _column(database: duckdb.DuckDBPyConnection, query: str, **parameters: str) -> list[str]:
    return [value for (value,) in database.execute(query, parameters).fetchall() if value is not None]

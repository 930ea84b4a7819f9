"""A workspace's own metrics: their values, from a query or a side table, and their rows in the dictionary."""

from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter

import duckdb

from netlift.config.definitions import OwnMetric, OwnSignal
from netlift.errors import UsageError
from netlift.lake.sql import quote
from netlift.sql import load_sql
from netlift.warehouse.definitions import sandbox

_PLACES = {
    "user": ("a user's message", "the user's words"),
    "agent": ("an agent's message", "the agent's words"),
    "command": ("a shell command", "each call"),
    "output": ("a call's output", "each call"),
}
# A changed log format that falsifies the built-in metric falsifies the signal too.
_WITHHELD_WITH = {"user": "confirmation", "command": "verified", "output": "verified", "": "evidence"}


def describe_metric(metric: OwnMetric) -> str:
    origin = "a query of the workspace" if metric.sql else "a side table"
    return metric.description or f"The value that {origin} gives."


def describe_signal(signal: OwnSignal) -> str:
    """A report can be public, and a pattern can be a secret, so this quotes none."""
    if signal.ask:
        return signal.description or f"The language model answered yes to: {' '.join(signal.ask.split())}"
    return signal.description or f"The workspace's pattern matched {_PLACES[signal.place][0]}."


def define_signals(snapshot: duckdb.DuckDBPyConnection, signals: Mapping[str, OwnSignal]) -> None:
    for name, signal in signals.items():
        snapshot.execute(
            "insert into definitions (kind, name, definition, withheld_with) values ('signal', ?, ?, ?)",
            [name, signal.ask or f"{signal.place}: {signal.pattern}", _WITHHELD_WITH.get(signal.place)],
        )


def add_signal_types(database: duckdb.DuckDBPyConnection, signals: Mapping[str, OwnSignal]) -> None:
    """They weigh nothing in net_effect until the settings say so. Their values are in the marts."""
    for name, signal in signals.items():
        description, polarity = describe_signal(signal), signal.polarity or 0
        database.execute(
            "insert into signal_types (signal_type, description, origin, polarity, weight, cap) "
            "values (?, ?, 'behaviour', ?, 0, 3)",
            [name, description, polarity],
        )
        unseen = (
            f"The source does not show {_PLACES[signal.place][1]}" if signal.place else "It is unanswered"
        )
        null_when = f"{unseen}, or the text was deleted before the signal was defined."
        _add_to_dictionary(database, name, description, polarity or 1, null_when, (0, 1))


def order_metrics(metrics: Mapping[str, OwnMetric], models: Collection[str]) -> tuple[list[str], list[str]]:
    """Those that the models can read, and those that read the models. Each follows those that it names."""
    reads = {
        name: [other for other in metrics if other != name and quote(other) in sql]
        if sandbox.mentions(sql := metric.sql or "", "session_metrics")
        else []
        for name, metric in metrics.items()
    }
    before: list[str] = []
    after: list[str] = []
    try:
        for name in TopologicalSorter(reads).static_order():
            reads_model = any(sandbox.mentions(metrics[name].sql or "", model) for model in models)
            (after if reads_model or set(reads[name]) & set(after) else before).append(name)
    except CycleError as error:
        raise UsageError(f"metrics: {' and '.join(error.args[1][1:])} read each other.") from None
    return before, after


def add_metric(database: duckdb.DuckDBPyConnection, name: str, metric: OwnMetric) -> None:
    """Gives every session a row in `session_metrics`. The values of side tables are in `recorded_metrics`."""
    recorded = f"select session_id, value from recorded_metrics where metric = {quote(name)}"
    try:
        _read_values(database, metric.sql or recorded)
        low, high = _check_values(database, metric)
    except (UsageError, duckdb.Error) as error:
        raise UsageError(f"metrics.{name}: {sandbox.cause(error)}.") from None
    database.execute(load_sql(__package__, "add_values"), {"metric": name})
    null_when = f"{'The query' if metric.sql else 'The side table'} gives the session no value."
    _add_to_dictionary(database, name, describe_metric(metric), metric.direction, null_when, (low, high))
    database.execute(
        "insert into definitions (kind, name, definition, low, high) values ('metric', ?, ?, ?, ?)",
        [name, metric.sql, low, high],
    )


def _read_values(database: duckdb.DuckDBPyConnection, sql: str) -> None:
    if [statement.type for statement in database.extract_statements(sql)] != [duckdb.StatementType.SELECT]:
        raise UsageError("`sql` must be one SELECT, which only reads the tables")
    database.execute(f"create or replace temp table given_rows as\n{sql}")
    rows = database.table("given_rows")
    columns = [name.lower() for name in rows.columns]
    if columns.count("session_id") != 1 or columns.count("value") != 1:
        raise UsageError(
            f"the query must give the columns session_id and value, and gives {', '.join(columns)}"
        )
    kind = rows.types[columns.index("value")]
    if not (kind.id in ("boolean", "decimal", "float", "double") or kind.id.endswith(("int", "integer"))):
        raise UsageError(f"value must be a number, and is {kind}")
    values = "select session_id::varchar as session_id, value::double as value from given_rows"
    database.execute(f"create or replace temp table given_values as {values}")


def _check_values(database: duckdb.DuckDBPyConnection, metric: OwnMetric) -> tuple[float, float]:
    """Returns the metric's range. A message names no session, since it is stored with the run."""
    ((rows, matched, repeated, infinite, low, high),) = database.execute(
        load_sql(__package__, "summarize_values")
    ).fetchall()
    if repeated:
        raise UsageError(
            f"the query gives duplicate rows for {repeated:,} of the sessions. Group by session_id, so that "
            "each has at most one"
        )
    if metric.sql and rows and not matched:
        raise UsageError("no session_id that the query gives is in `sessions`")
    if infinite:
        raise UsageError(
            f"value is NaN, infinite or too large for {infinite:,} of the sessions. Divide by nullif(x, 0)"
        )
    if not metric.range:
        return (0, 1) if low is None or (low >= 0 and high <= 1) else (low, high)
    least, most = metric.range
    if low is not None and (low < least or high > most):
        raise UsageError(
            f"its values run from {low:g} to {high:g}, outside its range of {least:g} to {most:g}"
        )
    return least, most


def _add_to_dictionary(
    database: duckdb.DuckDBPyConnection,
    name: str,
    description: str,
    direction: int,
    null_when: str,
    bounds: tuple[float, float],
) -> None:
    is_rate = bounds == (0, 1)
    database.execute(
        load_sql(__package__, "add_to_dictionary"),
        {
            "metric": name,
            "description": description,
            "direction": direction,
            "is_rate": is_rate,
            "is_count": not is_rate and bounds[0] >= 0,
            "null_when": null_when,
        },
    )

"""Reading the sessions that an estimate is about."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from typing import Literal

import duckdb
import numpy as np
import polars as pl

from netlift.config.monitoring import Experiment
from netlift.lake.sql import quote
from netlift.sql import load_sql
from netlift.warehouse.buffers import release_buffers
from netlift.warehouse.catalog import read_definitions
from netlift.warehouse.scopes import CATEGORIES, Scope, read_scopes

# Prefixes keep the names that logs and seeds choose apart from a session's own columns.
COMPONENT, FEATURE, HISTORY = "component:", "feature:", "history:"
_MOST_FEATURES = 8


@dataclass(frozen=True)
class Metric:
    """A row of the metric dictionary."""

    name: str
    direction: int
    is_rate: bool
    weights: tuple[float, ...]  # in the order of CATEGORIES
    # Of a workspace's own metric: where its values come from, and the two that overall scales to 0 and 1.
    origin: Literal["built_in", "side_table", "query", "signal"] = "built_in"
    low: float = 0
    high: float = 1

    @property
    def is_bounded(self) -> bool:
        return self.is_rate or self.origin != "built_in"

    @property
    def span(self) -> float:
        return self.high - self.low or 1

    @property
    def column(self) -> str:
        return f"metric:{self.name}"


@dataclass(frozen=True)
class SignalType:
    """A part of net_effect."""

    name: str
    origin: str
    polarity: int
    weight: float

    @property
    def column(self) -> str:
        """Holds each session's signals of this type, summed with their signs and capped."""
        return f"signal:{self.name}"


@dataclass(frozen=True)
class Window:
    """The input of one date's estimates. Sessions have a model, and come in order of id.

    They have a column for each metric, signal type, scope, component and numeric feature. `position` numbers
    the sessions, `user` the users and `project` the projects.
    `history` has each user's count and total of each metric before their first assignment. `earlier` has the
    sessions, from before the window, of experiments that ran in it and may have assigned users: those who
    left early still count. `experiments` are the declared ones. `follow_ups` has each follow-up message's
    `number` and flags, and `reviews` the `probability` and each metric's `error` of the reviewed sessions.
    """

    as_of: date
    days: int | None
    metrics: tuple[Metric, ...]
    signal_types: tuple[SignalType, ...]
    scopes: tuple[Scope, ...]
    sessions: pl.DataFrame
    assignments: pl.DataFrame
    history: pl.DataFrame
    turns: pl.DataFrame
    earlier: pl.DataFrame
    experiments: tuple[Experiment, ...] = ()
    follow_ups: pl.DataFrame = field(default_factory=pl.DataFrame)
    reviews: pl.DataFrame = field(default_factory=pl.DataFrame)


def read_window(
    database: duckdb.DuckDBPyConnection,
    as_of: date,
    days: int | None,
    idle_minutes: int,
    scopes: tuple[Scope, ...] = (),
) -> Window:
    """The sessions of the `days` days up to `as_of`, or of all history."""

    def run(query: str, **parameters: object) -> pl.DataFrame:
        frame: pl.DataFrame = query_window(database, as_of, days, query, **parameters).pl()
        return frame

    def read(name: str, **parameters: object) -> pl.DataFrame:
        return run(load_sql(__package__, name), **parameters)

    def read_if_built(name: str, order: str) -> pl.DataFrame:
        """An earlier release's warehouse has no such table."""
        try:
            return read(name).sort("position", order)
        except duckdb.CatalogException:
            return pl.DataFrame()

    metrics, signal_types = read_metrics(database), _read_signal_types(database)
    scopes = scopes or read_scopes(database)
    idle_before = datetime.combine(as_of, time()) + timedelta(days=1, minutes=-idle_minutes)
    sessions = read("window_sessions", idle_before=idle_before).sort("position")
    flags = ", ".join(f"{scope.sql} as s{i}" for i, scope in enumerate(scopes))
    in_scopes = run(f"select position, {flags} from window_sessions inner join positions using (session_id)")
    names = [metric.name for metric in metrics]
    values = query_window(database, as_of, days, load_sql(__package__, "window_metrics"), metrics=names)
    size = len(sessions)
    sessions = sessions.with_columns(
        *in_scopes.sort("position")
        .drop("position")
        .rename({f"s{i}": scope.column for i, scope in enumerate(scopes)}),
        *_pivot_metrics(values, metrics, size),
        *_wide(read("window_signal_sums"), size, "", {kind.name: kind.column for kind in signal_types}),
        *_wide(read("window_components"), size, COMPONENT),
        *_wide(read("window_features", most_features=_MOST_FEATURES), size, FEATURE),
    ).with_columns(
        *(pl.col(kind.column).fill_null(0.0) for kind in signal_types),
        # Pseudonyms depend on the workspace's key, and results must not. A user's first position does not.
        user=pl.when(pl.col("user_key").is_not_null()).then(pl.col("position").min().over("user_key")),
        project=pl.when(pl.col("project").is_not_null()).then(pl.col("position").min().over("project")),
    )
    users = sessions.select("user_key", "user").unique()
    history = read("window_history").join(users, on="user_key").drop("user_key").sort("metric", "user")
    assignments = read("window_assignments").sort("position", "component")
    turns = read("window_turns").sort("position", "turn", "model")
    follow_ups, reviews = (
        read_if_built("window_follow_ups", "number"),
        read_if_built("window_reviews", "metric"),
    )
    release_buffers(database)
    sessions = _not_yet_abandoned(sessions.drop("user_key"), metrics, signal_types)
    inside, earlier = (sessions.filter(in_window=side).drop("in_window").rechunk() for side in (True, False))
    return replace(
        Window(as_of, days, metrics, signal_types, scopes, inside, assignments, history, turns, earlier),
        follow_ups=follow_ups,
        reviews=reviews,
    )


def query_window(
    database: duckdb.DuckDBPyConnection, as_of: date, days: int | None, query: str, **parameters: object
) -> duckdb.DuckDBPyRelation:
    """The query may read the tables of sql/window.sql."""
    text = load_sql(__package__, "window", query=query)
    return database.sql(text, params={"as_of": as_of, "days": days, **parameters})


def read_metrics(database: duckdb.DuckDBPyConnection) -> tuple[Metric, ...]:
    weights = ", ".join(f"coalesce(weight_{category}, 0)::double" for category in CATEGORIES)
    rows = database.execute(f"select metric, direction, is_rate, {weights} from metrics order by metric")
    metrics = {row[0]: Metric(row[0], int(row[1]), bool(row[2]), tuple(row[3:])) for row in rows.fetchall()}
    for name, query, low, high in read_definitions(database, "metric", "definition, low, high"):
        metrics[name] = replace(metrics[name], origin="query" if query else "side_table", low=low, high=high)
    for (name,) in read_definitions(database, "signal"):
        metrics[name] = replace(metrics[name], origin="signal")
    return tuple(metrics.values())


def metric_columns(metrics: Sequence[Metric]) -> tuple[str, dict[str, str]]:
    """SQL aggregates that pivot `session_metrics`, and the column that each of their aliases stands for."""
    # DuckDB ignores the case of names, so the metrics' own could clash.
    aliases = {f"m{i}": metric for i, metric in enumerate(metrics)}
    aggregates = (
        f"max(value::double) filter (where metric = {quote(m.name)}) as {a}" for a, m in aliases.items()
    )
    return ", ".join(aggregates), {alias: metric.column for alias, metric in aliases.items()}


def _read_signal_types(database: duckdb.DuckDBPyConnection) -> tuple[SignalType, ...]:
    columns = "signal_type, origin, polarity::integer, coalesce(weight, 0)::double"
    rows = database.execute(f"select {columns} from signal_types order by signal_type")
    return tuple(SignalType(*row) for row in rows.fetchall())


def _pivot_metrics(long: duckdb.DuckDBPyRelation, metrics: Sequence[Metric], size: int) -> list[pl.Series]:
    """A column for each metric. DuckDB's own pivot tests every row against every metric."""
    table = np.full((len(metrics), size), np.nan)
    for batch in long.to_arrow_reader():
        position, place, value = (column.to_numpy() for column in batch.columns)
        table[place, position] = value
    return [pl.Series(m.column, row, nan_to_null=True) for m, row in zip(metrics, table, strict=True)]


def _wide(
    long: pl.DataFrame, size: int, prefix: str, columns: Mapping[str, str] | None = None
) -> Iterator[pl.Series]:
    """From rows of position, name and value. Without `columns`, each name that occurs gets one."""
    positions = pl.select(position=pl.int_range(size, dtype=pl.UInt32))
    for name, column in (columns or {name: prefix + name for name in long["name"].unique().sort()}).items():
        own = long.filter(name=name).select("position", "value")
        yield positions.join(own, on="position", how="left", maintain_order="left")["value"].alias(column)


def _not_yet_abandoned(
    sessions: pl.DataFrame, metrics: tuple[Metric, ...], signal_types: tuple[SignalType, ...]
) -> pl.DataFrame:
    """A session that may still be running has not been abandoned."""
    columns = {metric.name: metric.column for metric in metrics}
    running = pl.col("may_be_running")
    changes = [pl.col(columns["abandonment"]) * ~running] if "abandonment" in columns else []
    for kind in signal_types:
        if kind.name == "abandonment":
            changes.append(pl.col(kind.column) * ~running)
            if "net_effect" in columns:
                changes.append(pl.col(columns["net_effect"]) - kind.weight * pl.col(kind.column) * running)
    return sessions.with_columns(changes)

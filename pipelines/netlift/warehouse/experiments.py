"""Reading the sessions that verdicts and alerts are about, and saying how fresh the tables are."""

import json
from collections.abc import Sequence
from datetime import date

import duckdb
import polars as pl

from netlift.sql import load_sql
from netlift.warehouse.analysis import Metric, metric_columns


def read_units_without_sessions(
    database: duckdb.DuckDBPyConnection, component: str, as_of: date
) -> pl.DataFrame:
    """The units that a side table assigned and that never had a session."""
    query = load_sql(__package__, "units_without_sessions")
    units: pl.DataFrame = database.sql(query, params={"component": component, "as_of": as_of}).pl()
    aliases = read_aliases(database) if component == "model" else {}
    respelled = {
        split: json.dumps({aliases.get(arm.lower(), arm): w for arm, w in json.loads(split).items()})
        for split in units["split"].drop_nulls().unique()
    }
    levels = {arm: aliases.get(arm.lower(), arm) for arm in units["level"].unique()}
    return units.with_columns(pl.col("split").replace(respelled), pl.col("level").replace(levels))


def read_recent(database: duckdb.DuckDBPyConnection, metrics: Sequence[Metric], days: int) -> pl.DataFrame:
    """The live sessions of the days before the newest one, oldest first."""
    columns, names = metric_columns(metrics)
    query = load_sql(__package__, "recent_sessions", columns=columns)
    frame: pl.DataFrame = database.sql(query, params={"days": days}).pl()
    return frame.rename(names)


def read_levels(database: duckdb.DuckDBPyConnection) -> dict[str, set[str]]:
    """Each component's levels, with those that a split names and no session got."""
    levels: dict[str, set[str]] = {"model": set()}
    for component, level in database.execute(load_sql(__package__, "component_levels")).fetchall():
        levels.setdefault(component, set()).add(level)
    return levels


def read_aliases(database: duckdb.DuckDBPyConnection) -> dict[str, str]:
    return dict(database.execute("select lower(alias), model from model_aliases").fetchall())


def last_published_date(database: duckdb.DuckDBPyConnection) -> date | None:
    """The last full run's date, unless an intraday batch has published since: then the newest session's."""
    query = load_sql(__package__, "last_published_date")
    return next((day for (day,) in database.execute(query).fetchall()), None)


def mark_freshness(database: duckdb.DuckDBPyConnection, as_of: date | None, *, provisional: bool) -> None:
    database.execute("insert into freshness select ?, ?, max(ended_at) from sessions", [provisional, as_of])
    if provisional:
        database.execute(load_sql(__package__, "insert_intraday_metrics"))

"""The tables as they stood at an earlier time. The marts also hold all that has landed since."""

from collections.abc import Callable
from datetime import datetime

import duckdb
import polars as pl

from netlift.assembly import merge
from netlift.assembly.subset import assemble_chosen
from netlift.lake import Lake
from netlift.lake.sql import quote
from netlift.sql import load_sql
from netlift.warehouse import build, dbt
from netlift.warehouse.catalog import published_tables
from netlift.warehouse.withholding import withhold_metrics
from netlift.workspace import Workspace


def rewind_snapshot(
    snapshot: duckdb.DuckDBPyConnection,
    workspace: Workspace,
    lake: Lake,
    *,
    cutoff: datetime,
    idle_before: datetime,
    label: Callable[[duckdb.DuckDBPyConnection], None],
) -> int:
    """Hides the sessions that started after the cutoff, and rebuilds those that changed after it.

    A session that only became idle later has changed too. `label` labels the sessions in a database's
    `landed` schema. Returns how many sessions were rebuilt.
    """
    started = _started_sessions(snapshot, cutoff, idle_before)
    with build.scratch(workspace) as scratch:
        with build.connect(scratch) as database:
            rebuilt = _rewind_fragments(database, lake, started, cutoff)
            if rebuilt.height:
                assemble_chosen(database, lake, idle_before)
                merge.run_script(database, "rewind_events")
                label(database)
        snapshot.execute("set variable cutoff = ?::timestamp", [cutoff])
        snapshot.register("rebuilt", rebuilt)
        merge.run_script(snapshot, "rewind_session_ids")
        for table in _session_tables():
            current = f"from build.main.{table} anti join rewound using (session_id)"
            snapshot.execute(f"create table rebuilt_{table} as from build.main.{table} limit 0")
            snapshot.execute(f"create or replace view {table} as {current} union all from rebuilt_{table}")
        withhold_metrics(snapshot)
        if rebuilt.height:
            dbt.transform(scratch)
            _copy_rebuilt(snapshot, scratch)
    merge.run_script(snapshot, "rewind_assigned_units")
    return rebuilt.height


def _started_sessions(
    snapshot: duckdb.DuckDBPyConnection, cutoff: datetime, idle_before: datetime
) -> pl.DataFrame:
    state = build.read_state(snapshot, attached_as="build")
    times = {"cutoff": cutoff, "idle_before": idle_before, "built_idle_before": state and state.idle_before}
    started: pl.DataFrame = snapshot.sql(load_sql(__package__, "rewind_started"), params=times).pl()
    return started


def _rewind_fragments(
    database: duckdb.DuckDBPyConnection, lake: Lake, started: pl.DataFrame, cutoff: datetime
) -> pl.DataFrame:
    """Opens the fragments as they were at the cutoff. Returns the ids of the sessions to rebuild."""
    database.register("started", started)
    database.execute("set variable cutoff = ?::timestamp", [cutoff])
    merge.open_fragments(database, lake)
    merge.run_script(database, "rewind_fragments")
    chosen: pl.DataFrame = database.sql("from chosen").pl()
    return chosen


def _copy_rebuilt(snapshot: duckdb.DuckDBPyConnection, scratch: Workspace) -> None:
    snapshot.execute(f"attach {quote(str(scratch.build_database))} as scratch (read_only)")
    for table in _session_tables():
        snapshot.execute(f"insert into rebuilt_{table} by name from scratch.main.{table}")
    snapshot.execute("detach scratch")


def _session_tables() -> list[str]:
    return [
        table.name
        for table in published_tables().values()
        if table.derived and any(column.name == "session_id" for column in table.columns)
    ]

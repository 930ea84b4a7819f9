"""Assembling the sessions that changed from their fragments, as the `landed` tables that dbt reads.

The build database records which fragments it has seen. A session has changed when that set differs
from the lake's, so late, repeated, excluded and erased fragments are all handled alike.
"""

from datetime import date, datetime
from functools import cache

import duckdb
import msgspec
import polars as pl
from jinja2 import Template

from netlift.lake import Lake, Part
from netlift.lake.selection import read_selection
from netlift.lake.sql import create_view
from netlift.lake.tables import EVENTS, FRAGMENTS, SIDE_ROWS
from netlift.sql import load_sql
from netlift.workspace import bundled

# Sessions are merged in batches of about this many events, so that sorts and joins stay in memory.
_BATCH_EVENTS = 500_000
# The columns of an event that only serve to choose between copies and to put them in order.
_MERGE_COLUMNS = {
    "session_id",
    "fragment_id",
    "ordinal",
    "fullness",
    "global_key",
    "replay_key",
    "span",
    "outer_span",
    "rank",
    "position",
    "turn",
}
# The lists that the SQL files loop over. Each file selects `session_id` itself.
_COLUMNS = {
    "fragment_columns": [name for name in FRAGMENTS if name != "session_id"],
    "event_columns": [name for name in EVENTS if name != "session_id"],
    "content_columns": [name for name in EVENTS if name not in _MERGE_COLUMNS],
    # Another file can change an event's thread and author.
    "settled_columns": [name for name in EVENTS if name not in {*_MERGE_COLUMNS, "thread", "author"}],
}


def open_fragments(database: duckdb.DuckDBPyConnection, lake: Lake) -> None:
    """Creates the views `fragments`, which leaves out the excluded ones, and `side_rows`."""
    create_view(database, "lake_fragments", lake, lake.parts("fragments"), FRAGMENTS)
    create_view(database, "side_rows", lake, lake.parts("side_rows"), SIDE_ROWS)
    database.execute(load_sql(__package__, "load_selection"), msgspec.structs.asdict(read_selection(lake)))
    run_script(database, "select_fragments")
    run_script(database, "find_projects")


def count_selected(database: duckdb.DuckDBPyConnection) -> dict[str, int]:
    """How many sessions are left out, and how many rows of side tables have no session."""
    counts: pl.DataFrame = database.sql(load_sql(__package__, "count_excluded")).pl()
    return counts.row(0, named=True)


def find_unmatched_exclusions(database: duckdb.DuckDBPyConnection) -> list[str]:
    """The excluded ids that no session has."""
    query = load_sql(__package__, "find_unmatched_exclusions")
    return sorted(name for (name,) in database.execute(query).fetchall())


def session_dates(database: duckdb.DuckDBPyConnection, lake: Lake) -> set[date | None]:
    """The dates on which sessions started, with None if some have no time at all."""
    open_fragments(database, lake)
    query = "select distinct min(least(started_at, first_event_at))::date from fragments group by session_id"
    return {day for (day,) in database.execute(query).fetchall()}


def find_work(
    database: duckdb.DuckDBPyConnection, idle_before: datetime, was_idle_before: datetime | None
) -> int:
    """Adds the sessions that are out of date to `landed.changed_sessions`, and returns their number."""
    database.execute("set variable idle_before = ?::timestamp", [idle_before])
    database.execute("set variable was_idle_before = ?::timestamp", [was_idle_before])
    run_script(database, "join_side_rows")
    run_script(database, "find_changed_sessions")
    return _count_changed(database)


def assemble(database: duckdb.DuckDBPyConnection, lake: Lake) -> None:
    """Fills `landed.sessions` and `landed.events` with the sessions of `landed.changed_sessions`."""
    changed = _count_changed(database)
    run_script(database, "select_changed_fragments")
    _open_events(database, lake, "changed_fragments")
    run_script(database, "find_shared_history")
    if _count_changed(database) > changed:
        run_script(database, "select_changed_fragments")
    for batch in _assign_batches(database, lake):
        database.execute(f"set variable batch = {batch}")
        _open_events(database, lake, "batch_fragments")
        run_script(database, "resolve_copies")
        run_script(database, "merge_events")
        run_script(database, "merge_sessions")
        for table in ("events", "sessions"):
            write = f"insert into landed.{table}" if batch else f"create or replace table landed.{table} as"
            database.execute(f"{write} from merged_{table}")
    for table in ("changed_fragments", "event_order", "linked_copies"):
        database.execute(f"drop table {table}")


def finish_work(database: duckdb.DuckDBPyConnection) -> None:
    """Empties `landed`, once the marts have its sessions."""
    tables = database.execute(
        "select table_name from duckdb_tables() where schema_name = 'landed'"
    ).fetchall()
    for (table,) in tables:
        database.execute(f"truncate landed.{table}")


def _count_changed(database: duckdb.DuckDBPyConnection) -> int:
    return int(database.execute("select count(*) from landed.changed_sessions").fetchall()[0][0])


def _assign_batches(database: duckdb.DuckDBPyConnection, lake: Lake) -> list[int]:
    """Divides the changed sessions by the parts that hold their events. Batch 0 always exists."""
    parts = [(part.path, part.rows) for part in _events_parts(database, lake, "changed_fragments")]
    sizes = pl.DataFrame(parts, {"events_part": pl.String, "rows": pl.Int64}, orient="row")
    batches = sizes.with_columns(batch=(pl.col("rows").cum_sum() - pl.col("rows")) // _BATCH_EVENTS)
    database.register("part_batches", batches)
    run_script(database, "assign_batches")
    return sorted({0, *batches["batch"]})


def _events_parts(database: duckdb.DuckDBPyConnection, lake: Lake, fragments: str) -> list[Part]:
    needed = {
        path for (path,) in database.execute(f"select distinct events_part from {fragments}").fetchall()
    }
    return [part for part in lake.parts("events") if part.path in needed]


def _open_events(database: duckdb.DuckDBPyConnection, lake: Lake, fragments: str) -> None:
    create_view(database, "lake_events", lake, _events_parts(database, lake, fragments), EVENTS)
    run_script(database, "open_events")


def run_script(database: duckdb.DuckDBPyConnection, name: str) -> None:
    """Runs `sql/NAME.sql`, which may loop over the lake's columns, and tell kinds of call as dbt does."""
    database.execute(load_sql(__package__, name, **_COLUMNS, **_call_macros()))


@cache
def _call_macros() -> dict[str, object]:
    macros = Template((bundled("dbt_project") / "macros/call_kinds.sql").read_text(encoding="utf-8")).module
    return {name: getattr(macros, name) for name in ("is_edit_call", "is_plan_call")}

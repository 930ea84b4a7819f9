"""Assembling the sessions that changed from their fragments, as the `landed` tables that dbt reads.

The build database remembers which fragments it has seen. A session is work when that set differs
from the lake's, so late, repeated, excluded and erased fragments are all one case.
"""

from datetime import date, datetime

import duckdb

from netlift.lake import Lake
from netlift.lake.selection import read_selection
from netlift.lake.sql import create_view
from netlift.lake.tables import EVENTS, FRAGMENTS, SIDE_ROWS
from netlift.sql import load_sql


def open_fragments(database: duckdb.DuckDBPyConnection, lake: Lake) -> None:
    """Creates the views `fragments`, of those in the lake that count, and `side_rows`."""
    create_view(database, "lake_fragments", lake, lake.parts("fragments"), FRAGMENTS)
    create_view(database, "side_rows", lake, lake.parts("side_rows"), SIDE_ROWS)
    selection = read_selection(lake)
    database.execute(
        """
        create or replace temp table selection as
        select ?::varchar[] as sources, ?::varchar[] as sessions, ?::date[][] as dates,
            ?::bigint[] as fragment_ids, ?::boolean as require_consent
        """,
        [
            selection.sources,
            selection.sessions,
            selection.dates,
            selection.fragments,
            selection.require_consent,
        ],
    )
    run_script(database, "select_fragments")


def count_selected(database: duckdb.DuckDBPyConnection) -> dict[str, int]:
    """How many sessions are left out, and how many rows of side tables have no session."""
    query = """
        select
            (select count(distinct session_id) from stored_fragments anti join fragments using (session_id)),
            (select count(*) from side_rows),
            (select count(*) from side_rows
                anti join stored_fragments using (session_id)
                anti join stored_fragments as users using (user_key))
    """
    names = "sessions_excluded", "side_rows", "side_rows_unmatched"
    return dict(zip(names, database.execute(query).fetchall()[0], strict=True))


def session_dates(database: duckdb.DuckDBPyConnection, lake: Lake) -> set[date | None]:
    """The dates on which sessions started, with None if some have no time at all."""
    open_fragments(database, lake)
    query = "select distinct min(least(started_at, first_event_at))::date from fragments group by session_id"
    return {day for (day,) in database.execute(query).fetchall()}


def find_work(
    database: duckdb.DuckDBPyConnection, idle_before: datetime, was_idle_before: datetime | None
) -> int:
    """Adds the sessions that are out of date to `landed.work`, and returns its size."""
    database.execute("set variable idle_before = ?::timestamp", [idle_before])
    database.execute("set variable was_idle_before = ?::timestamp", [was_idle_before])
    run_script(database, "join_side_rows")
    run_script(database, "find_work")
    return int(database.execute("select count(*) from landed.work").fetchall()[0][0])


def assemble(database: duckdb.DuckDBPyConnection, lake: Lake) -> None:
    """Fills `landed.sessions` and `landed.events` with the sessions of `landed.work`."""
    _open_events(database, lake)
    run_script(database, "find_shared_history")
    _open_events(database, lake)
    run_script(database, "merge_events")
    run_script(database, "merge_sessions")


def finish_work(database: duckdb.DuckDBPyConnection) -> None:
    """Empties `landed`, once the marts have its sessions."""
    tables = database.execute(
        "select table_name from duckdb_tables() where schema_name = 'landed'"
    ).fetchall()
    for (table,) in tables:
        database.execute(f"truncate landed.{table}")


def _open_events(database: duckdb.DuckDBPyConnection, lake: Lake) -> None:
    # Two workers may have landed the same fragment; either copy will do. DISTINCT ON cannot spill its text.
    database.execute("""
        create or replace temp table work_fragments as
        from fragments semi join landed.work using (session_id)
        qualify row_number() over (partition by session_id, fragment_id order by events_part) = 1
    """)
    needed = {
        path for (path,) in database.execute("select distinct events_part from work_fragments").fetchall()
    }
    create_view(
        database, "lake_events", lake, [part for part in lake.parts("events") if part.path in needed], EVENTS
    )
    database.execute("""
        create or replace temp view events as
        select * exclude (owner) replace (coalesce(owner, session_id) as session_id)
        from lake_events left join owners using (session_id)
    """)


def run_script(database: duckdb.DuckDBPyConnection, name: str) -> None:
    database.execute(load_sql(__package__, name))

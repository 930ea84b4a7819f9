"""Assembling a few sessions in a scratch database, exactly as the main build has them."""

from datetime import datetime

import duckdb

from netlift.assembly import merge
from netlift.lake import Lake
from netlift.lake.sql import create_view
from netlift.lake.tables import EVENTS


def assemble_chosen(database: duckdb.DuckDBPyConnection, lake: Lake, idle_before: datetime) -> None:
    """Fills `landed` with the sessions of the table `chosen`. Call `open_fragments` first."""
    create_view(database, "all_events", lake, lake.parts("events"), EVENTS)
    merge.run_script(database, "narrow_fragments")
    merge.find_work(database, idle_before, None)
    merge.assemble(database, lake)
    for table in ("changed_sessions", "sessions", "events"):
        database.execute(f"delete from landed.{table} where session_id not in (from chosen)")

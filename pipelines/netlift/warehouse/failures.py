"""Reading what failed in a window's sessions, and the names that a `Window` leaves out."""

from dataclasses import dataclass

import duckdb
import polars as pl

from netlift.sql import load_sql
from netlift.warehouse.analysis import Window, query_window
from netlift.warehouse.buffers import release_buffers

# A failure is tested only if this many sessions have it.
MIN_FAILURES = 10


@dataclass(frozen=True)
class SessionDetails:
    """Both frames have the window's `position`. They hold private names, so no result may copy them."""

    # session_id, project_name, task_type, and lacks_programs (NULL if no command failed).
    names: pl.DataFrame
    # measure (program or error), name, and whether it failed in the session.
    failures: pl.DataFrame


def read_session_details(database: duckdb.DuckDBPyConnection, window: Window) -> SessionDetails:
    def read(name: str, **parameters: int) -> pl.DataFrame:
        query = load_sql(__package__, name)
        frame: pl.DataFrame = query_window(database, window.as_of, window.days, query, **parameters).pl()
        return frame

    names = read("window_names").sort("position")
    failures = read("window_failures", least=MIN_FAILURES)
    release_buffers(database)
    return SessionDetails(names, failures)

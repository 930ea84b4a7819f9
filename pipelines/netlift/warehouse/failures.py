"""Reading what failed in a window's sessions, and the names that a `Window` leaves out."""

from dataclasses import dataclass

import duckdb
import polars as pl

from netlift.sql import load_sql
from netlift.warehouse.analysis import Window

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
        query = load_sql(__package__, "window", query=load_sql(__package__, name))
        dates = {"as_of": window.as_of, "days": window.days}
        frame: pl.DataFrame = database.sql(query, params=dates | parameters).pl()
        return frame

    names = read("window_names").sort("session_id").with_row_index("position")
    failures = read("window_failures", least=MIN_FAILURES)
    failures = failures.join(names.select("session_id", "position"), on="session_id").drop("session_id")
    return SessionDetails(names, failures)

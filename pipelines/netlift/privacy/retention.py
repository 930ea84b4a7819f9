"""Deletes old sessions. The lake stores the cutoff date (the horizon), so old files cannot restore them."""

from datetime import date

import duckdb
import polars as pl

from netlift.lake import Lake
from netlift.lake.removal import remove, remove_rows
from netlift.lake.tables import EXPIRED
from netlift.privacy.pseudonyms import Pseudonyms
from netlift.sql import load_sql

_FILE = "expired-before"


def read_horizon(lake: Lake) -> date | None:
    """The retention cutoff: sessions that ended before this day are deleted."""
    stored = lake.get(_FILE)
    return date.fromisoformat(stored.decode()) if stored else None


def advance_horizon(lake: Lake, day: date) -> None:
    if day > (read_horizon(lake) or date.min):
        lake.put(_FILE, day.isoformat().encode())


def expire(database: duckdb.DuckDBPyConnection, lake: Lake, pseudonyms: Pseudonyms, horizon: date) -> int:
    """Removes what ended before the horizon, and counts the sessions. `database` has the fragments open."""
    query = load_sql(__package__, "find_expired_sessions")
    old = {session for (session,) in database.execute(query, {"horizon": horizon}).fetchall()}
    stored = database.sql("select distinct session_id, user_key from stored_fragments").pl()
    is_old = stored["session_id"].is_in(list(old))
    side = database.sql("select distinct session_id, user_key from side_rows").pl()
    known = set(lake.read(lake.parts("expired"), EXPIRED)["unit_key"])
    new, to_delete = set(), []
    # Most rows of side tables have no time, so they expire with their session or user.
    for column in ("session_id", "user_key"):
        expired, present = set(stored.filter(is_old)[column]), set(stored.filter(~is_old)[column])
        absent = {unit: pseudonyms.of("expired", unit) for unit in set(side[column].drop_nulls()) - present}
        new |= {key for unit, key in absent.items() if unit in expired} - known
        units = [unit for unit, key in absent.items() if unit in expired or key in known]
        dated = pl.col(column).is_in(list(absent)) & (pl.col("assigned_at").dt.date() < horizon)
        to_delete.append(pl.col(column).is_in(units) | dated)
    if new:
        lake.commit([lake.write("expired", pl.DataFrame({"unit_key": sorted(new)}, EXPIRED))])
    remove_rows(lake, "side_rows", pl.any_horizontal(to_delete))
    remove(lake, sessions=old)
    return int(stored.filter(is_old)["session_id"].n_unique())

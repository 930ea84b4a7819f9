"""Deleting old sessions. The lake remembers how far that has gone, so old files bring nothing back."""

from datetime import date

import duckdb
import polars as pl

from netlift.lake import Lake
from netlift.lake.removal import remove, remove_rows
from netlift.lake.tables import EXPIRED
from netlift.privacy.pseudonyms import Pseudonyms

_FILE = "expired-before"

# With the ids that its parts were landed under.
_OLD = """
with old as (
    select session_id from stored_fragments
    group by session_id
    having max(greatest(started_at, last_event_at)) < ?::date
)
select session_id from old
union
select owners.session_id from owners inner join old on owners.owner = old.session_id
"""


def read_horizon(lake: Lake) -> date | None:
    """Sessions that ended before this day are gone."""
    stored = lake.get(_FILE)
    return date.fromisoformat(stored.decode()) if stored else None


def advance_horizon(lake: Lake, day: date) -> None:
    if day > (read_horizon(lake) or date.min):
        lake.put(_FILE, day.isoformat().encode())


def expire(database: duckdb.DuckDBPyConnection, lake: Lake, pseudonyms: Pseudonyms, horizon: date) -> int:
    """Removes what ended before the horizon, and counts the sessions. `database` has the fragments open."""
    old = {session for (session,) in database.execute(_OLD, [horizon]).fetchall()}
    kept = database.sql("select distinct session_id, user_key from stored_fragments").pl()
    is_old = kept["session_id"].is_in(list(old))
    side = database.sql("select distinct session_id, user_key from side_rows").pl()
    known = set(lake.read(lake.parts("expired"), EXPIRED)["unit_key"])
    new, goes = set(), []
    # Most rows of side tables have no time, so they are known by the session or the user that has gone.
    for column in ("session_id", "user_key"):
        gone, present = set(kept.filter(is_old)[column]), set(kept.filter(~is_old)[column])
        idle = {unit: pseudonyms.of("expired", unit) for unit in set(side[column].drop_nulls()) - present}
        new |= {key for unit, key in idle.items() if unit in gone} - known
        units = [unit for unit, key in idle.items() if unit in gone or key in known]
        dated = pl.col(column).is_in(list(idle)) & (pl.col("assigned_at").dt.date() < horizon)
        goes.append(pl.col(column).is_in(units) | dated)
    if new:
        lake.commit([lake.write("expired", pl.DataFrame({"unit_key": sorted(new)}, EXPIRED))])
    remove_rows(lake, "side_rows", pl.any_horizontal(goes))
    remove(lake, sessions=old)
    return int(kept.filter(is_old)["session_id"].n_unique())

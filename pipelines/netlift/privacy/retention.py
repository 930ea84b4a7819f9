"""Deletes old sessions. The lake stores the cutoff date (the horizon), so old files cannot restore them."""

from dataclasses import dataclass
from datetime import date

import duckdb
import polars as pl

from netlift.errors import DamageError
from netlift.lake import Lake
from netlift.lake.removal import remove, remove_rows
from netlift.lake.tables import EXPIRED
from netlift.privacy.pseudonyms import Pseudonyms
from netlift.sql import load_sql

_FILE = "expired-before"


@dataclass(frozen=True)
class Expiry:
    """What ended before a day."""

    horizon: date
    sessions: int
    sessions_left: int
    # Every id that those sessions were landed under, and the users who have no other session.
    session_ids: frozenset[str]
    user_keys: frozenset[str]


def read_horizon(lake: Lake) -> date | None:
    """The retention cutoff: sessions that ended before this day are deleted."""
    stored = lake.get(_FILE)
    try:
        return date.fromisoformat(stored.decode()) if stored else None
    except ValueError:
        raise DamageError(f"{lake.url}/{_FILE} is damaged. Restore it from a backup, or delete it.") from None


def advance_horizon(lake: Lake, day: date) -> None:
    if day > (read_horizon(lake) or date.min):
        lake.put(_FILE, day.isoformat().encode())


def read_expired(lake: Lake) -> set[str]:
    """The pseudonyms of the expired sessions and users that side tables name."""
    return set(lake.read(lake.parts("expired"), EXPIRED)["unit_key"])


def find_expired(database: duckdb.DuckDBPyConnection, horizon: date) -> Expiry:
    """`database` has the fragments open."""
    query = load_sql(__package__, "find_expired_sessions")
    old = frozenset(session for (session,) in database.execute(query, {"horizon": horizon}).fetchall())
    stored = database.sql("select distinct session_id, user_key from stored_fragments").pl()
    is_old = stored["session_id"].is_in(list(old))
    going, left = stored.filter(is_old), stored.filter(~is_old)
    users = frozenset(going["user_key"].drop_nulls()) - set(left["user_key"])
    return Expiry(horizon, going["session_id"].n_unique(), left["session_id"].n_unique(), old, users)


def expire(database: duckdb.DuckDBPyConnection, lake: Lake, pseudonyms: Pseudonyms, expiry: Expiry) -> None:
    """Removes the sessions from the lake. `database` has the fragments open."""
    stored = database.sql("select distinct session_id, user_key from stored_fragments").pl()
    side = database.sql("select distinct session_id, user_key from side_rows").pl()
    known = read_expired(lake)
    new, to_delete = set(), []
    # Most rows of side tables have no time, so they expire with their session or user.
    for column, expired in (("session_id", expiry.session_ids), ("user_key", expiry.user_keys)):
        present = set(stored[column]) - expired
        absent = {unit: pseudonyms.of("expired", unit) for unit in set(side[column].drop_nulls()) - present}
        new |= {key for unit, key in absent.items() if unit in expired} - known
        units = [unit for unit, key in absent.items() if key in known]
        dated = pl.col(column).is_in(list(absent)) & (pl.col("assigned_at").dt.date() < expiry.horizon)
        to_delete.append(pl.col(column).is_in(units) | dated)
    if new:
        lake.commit([lake.write("expired", pl.DataFrame({"unit_key": sorted(new)}, EXPIRED))])
    remove_rows(lake, "side_rows", pl.any_horizontal(to_delete))
    remove(lake, sessions=expiry.session_ids, users=expiry.user_keys)

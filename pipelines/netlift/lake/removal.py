"""Deleting rows from the lake permanently, by rewriting the parts that hold them."""

from collections.abc import Collection

import polars as pl

from netlift.lake.store import Lake, Part

_KEYS = pl.Schema({"session_id": pl.String, "fragment_id": pl.Int64, "events_part": pl.String})
# The other tables with rows about one session.
_BY_SESSION = ("labels", "side_rows")


def remove(lake: Lake, *, sessions: Collection[str] = (), fragments: Collection[int] = ()) -> int:
    """Removes whole sessions and single fragments in one commit. Returns the number of fragments."""
    if not sessions and not fragments:
        return 0
    of_session = pl.col("session_id").is_in(pl.Series(list(sessions), dtype=pl.String).implode())
    of_session = of_session.fill_null(False)
    is_removed = of_session | pl.col("fragment_id").is_in(
        pl.Series(list(fragments), dtype=pl.Int64).implode()
    )
    added: list[Part] = []
    removed: list[Part] = []

    def rewrite(part: Part, kept: pl.DataFrame) -> str | None:
        removed.append(part)
        if kept.is_empty():
            return None
        added.append(lake.write(part.table, kept, tag=part.tag))
        return added[-1].path

    events = {part.path: part for part in lake.parts("events")}
    removed_rows = {part: lake.read([part], _KEYS).filter(is_removed) for part in lake.parts("fragments")}
    moved = {}
    for path in {path for rows in removed_rows.values() for path in rows["events_part"]} & events.keys():
        moved[path] = rewrite(events[path], lake.read([events[path]]).filter(~is_removed))
    for part, rows in removed_rows.items():
        if rows.height or (moved and not moved.keys().isdisjoint(lake.read([part], _KEYS)["events_part"])):
            kept = lake.read([part]).filter(~is_removed)
            rewrite(part, kept.with_columns(pl.col("events_part").replace(moved)) if moved else kept)
    for table in _BY_SESSION if sessions else ():
        for part in lake.parts(table):
            if lake.read([part], _KEYS).filter(of_session).height:
                rewrite(part, lake.read([part]).filter(~of_session))
    lake.commit(added, removed)
    return sum(rows.height for rows in removed_rows.values())


def remove_rows(lake: Lake, table: str, is_removed: pl.Expr) -> None:
    """For tables that no other points to. An emptied part stays, since its tag says what has been read."""
    added, removed = [], []
    for part in lake.parts(table):
        if (kept := lake.read([part]).filter(~is_removed.fill_null(False))).height < part.rows:
            added.append(lake.write(table, kept, tag=part.tag))
            removed.append(part)
    lake.commit(added, removed)

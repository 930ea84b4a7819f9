"""Deleting and masking stored values for good, by rewriting the parts that hold them.

Tables take part by the names of their columns: a row belongs to its `session_id` and its `user_key`.
"""

from collections.abc import Callable, Collection, Mapping, Sequence

import polars as pl

from netlift.lake.compaction import replace_events
from netlift.lake.store import Lake, Part

# Given a table's name and some distinct values of its named column: what replaces those that change.
Changes = Callable[[str, pl.Series], Mapping[str, str]]

_KEYS = pl.Schema(
    {"session_id": pl.String, "user_key": pl.String, "fragment_id": pl.Int64, "events_part": pl.String}
)
# Events are found through their fragments, and results are aggregates.
_NOT_SEARCHED = ("events", "results/")


def parts_with_ids(lake: Lake) -> list[Part]:
    """The parts that may name a session or a user that no other part does."""
    return [part for part in lake.parts() if not part.table.startswith(_NOT_SEARCHED)]


def remove(
    lake: Lake,
    *,
    sessions: Collection[str] = (),
    users: Collection[str] = (),
    fragments: Collection[int] = (),
) -> int:
    """Removes whole sessions, users' other rows and single fragments in one commit. Counts the fragments."""
    if not sessions and not users and not fragments:
        return 0
    of_session = _among("session_id", sessions)
    is_removed = of_session | _among("fragment_id", fragments)
    added: list[Part] = []
    removed: list[Part] = []

    def rewrite(part: Part, kept: pl.DataFrame, *, even_empty: bool = False) -> str | None:
        removed.append(part)
        if kept.is_empty() and not even_empty:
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
    for part in parts_with_ids(lake) if sessions or users else ():
        if part.table != "fragments":
            goes = lake.read([part], _KEYS).select(of_session | _among("user_key", users)).to_series()
            if goes.any():
                # A tag may say what has been read.
                rewrite(part, lake.read([part]).filter(~goes), even_empty=bool(part.tag))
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


def mask(lake: Lake, skipped: Collection[str], columns: pl.Schema, changes: Changes) -> set[str]:
    """Replaces values in these columns, in all parts but the skipped. Returns the tables that changed."""
    # Events go first, since replacing them rewrites fragments.
    events = _masked(
        lake, [part for part in lake.parts("events") if part.path not in skipped], columns, changes
    )
    if events:
        replace_events(lake, events)
    parts = [part for part in lake.parts() if part.table != "events" and part.path not in skipped]
    others = _masked(lake, parts, columns, changes)
    for table in {part.table for part in others}:
        # The newest row for a key wins, so the parts after a rewritten one must stay after it.
        stored = lake.parts(table)
        later = stored[min(stored.index(part) for part in others if part.table == table) :]
        lake.commit(
            [others.get(part) or lake.write(table, lake.read([part]), tag=part.tag) for part in later], later
        )
    return {part.table for part in (*events, *others)}


def _masked(lake: Lake, parts: Sequence[Part], columns: pl.Schema, changes: Changes) -> dict[Part, Part]:
    rewritten = {}
    for part in parts:
        edits = []
        for column in lake.read([part], columns):
            is_list = column.dtype == pl.List
            if found := changes(part.table, (column.explode() if is_list else column).drop_nulls().unique()):
                old = pl.col(column.name)
                edits.append(old.list.eval(pl.element().replace(found)) if is_list else old.replace(found))
        if edits:
            rewritten[part] = lake.write(part.table, lake.read([part]).with_columns(edits), tag=part.tag)
    return rewritten


def _among(column: str, values: Collection[str | int]) -> pl.Expr:
    return pl.col(column).is_in(pl.Series(list(values), dtype=_KEYS[column]).implode()).fill_null(False)

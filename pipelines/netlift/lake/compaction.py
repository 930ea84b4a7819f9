"""Merging small parts, so that a run's cost does not grow with the number of batches before it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from netlift.lake.store import Lake, Part

_MAX_SMALL_PARTS = 32
_MAX_MANIFESTS = 64
# A full batch of landing is never small, so that a nightly run does not write its events twice.
_SMALL_ROWS = 2_000
# The size of a merged part. An event can hold a few kB of text.
_ROWS = 50_000
# Tables whose parts are only ever added. In the others, a new part replaces the one with its tag.
_APPENDED = ("fragments", "labels", "answers", "reviews", "runs", "refusals", "erasures", "expired")
_LINKS = pl.Schema({"events_part": pl.String})


def compact(lake: Lake) -> None:
    for parts in _groups_to_merge(lake, "events"):
        # Two workers may have landed the same fragment.
        merged = lake.read(parts).unique(["fragment_id", "ordinal"], maintain_order=True)
        new = lake.write("events", merged, tag=parts[0].tag)
        replace_events(lake, dict.fromkeys(parts, new))
    for table in _APPENDED:
        for parts in _groups_to_merge(lake, table):
            lake.commit([lake.write(table, lake.read(parts), tag=parts[0].tag)], parts)
    lake.checkpoint(_MAX_MANIFESTS)


def replace_events(lake: Lake, replacements: Mapping[Part, Part]) -> None:
    """Commits new parts of `events` in place of old ones, with the fragments that point to them."""
    moved = {old.path: new.path for old, new in replacements.items()}
    stale = [
        part
        for part in lake.parts("fragments")
        if not moved.keys().isdisjoint(lake.read([part], _LINKS)["events_part"].unique())
    ]
    repointed = [
        lake.write("fragments", lake.read(parts).with_columns(pl.col("events_part").replace(moved)))
        for parts in _group_by_size(stale)
    ]
    lake.commit([*dict.fromkeys(replacements.values()), *repointed], [*replacements, *stale])


def _groups_to_merge(lake: Lake, table: str) -> Iterator[list[Part]]:
    small: defaultdict[str, list[Part]] = defaultdict(list)
    for part in lake.parts(table):
        if part.rows < (_SMALL_ROWS if table == "events" else _ROWS):
            small[part.tag].append(part)
    for parts in small.values():
        if len(parts) > _MAX_SMALL_PARTS:
            yield from (group for group in _group_by_size(parts) if len(group) > 1)


def _group_by_size(parts: Sequence[Part]) -> Iterator[list[Part]]:
    """Consecutive parts, in groups of at least `_ROWS` rows. The last group may be smaller."""
    group: list[Part] = []
    rows = 0
    for part in parts:
        group.append(part)
        if (rows := rows + part.rows) >= _ROWS:
            yield group
            group, rows = [], 0
    if group:
        yield group

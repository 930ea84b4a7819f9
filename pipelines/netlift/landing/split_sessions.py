"""Replaces a person that one fragment of a session shows in those that were landed apart from it."""

from collections import defaultdict

import polars as pl
from scipy.cluster.hierarchy import DisjointSet

from netlift.lake import Lake, Part
from netlift.lake.compaction import replace_events
from netlift.lake.tables import FRAGMENTS
from netlift.landing.mentions import TEXTS, replace_in_features
from netlift.privacy.consent import read_links
from netlift.privacy.hashed_people import HashedPeople, merge_lists
from netlift.privacy.people import replace_known
from netlift.privacy.pseudonyms import Pseudonyms

_COLUMNS = pl.Schema(
    {name: FRAGMENTS[name] for name in ("session_id", "fragment_id", "events_part", "people")}
)
_IDS = pl.Schema({"fragment_id": FRAGMENTS["fragment_id"]})


def share_people(lake: Lake, pseudonyms: Pseudonyms) -> None:
    """It works from the lake alone, and marks the fragments last, so the next landing completes it."""
    behind = _find_behind(lake)
    if behind.is_empty():
        return
    hashed, lists = HashedPeople(pseudonyms), dict(behind.select("fragment_id", "people").rows())
    paths = set(behind["events_part"])
    rewritten = {
        part: new
        for part in lake.parts("events")
        if part.path in paths and (new := _replace_in_events(lake, part, hashed, lists))
    }
    if rewritten:
        replace_events(lake, rewritten)
    is_behind = pl.col("fragment_id").is_in(behind["fragment_id"].implode())
    parts = [part for part in lake.parts("fragments") if lake.read([part], _IDS).filter(is_behind).height]
    lake.commit([_mark(lake, part, hashed, lists) for part in parts], parts)


def _find_behind(lake: Lake) -> pl.DataFrame:
    """The fragments that were not searched for all the people of their session, each with all of them."""
    stored = lake.read(lake.parts("fragments"), _COLUMNS)
    if not stored["people"].count():
        return stored.clear()
    links, ids = read_links(lake), stored["session_id"]
    landed = ids.filter(ids.is_in(links["other"].implode()))
    owners = _find_owners(links.filter(pl.col("other").is_in(landed.implode())))
    stored = stored.with_columns(pl.col("session_id").replace(owners)) if owners else stored
    # Hashes are quicker to compare than ids. The next line drops those that are equal by chance.
    split = stored.filter(pl.col("session_id").hash().is_duplicated())
    split = split.filter(pl.col("people").n_unique().over("session_id") > 1)
    shown = split.group_by("session_id").agg(pl.col("people").unique()).rows()
    everyone = pl.col("session_id").replace_strict(
        {session: merge_lists(lists) for session, lists in shown}, return_dtype=pl.String
    )
    return split.filter(pl.col("people").ne_missing(everyone)).with_columns(people=everyone)


def _find_owners(links: pl.DataFrame) -> dict[str, str]:
    """One id for each group of linked ids."""
    linked = DisjointSet(pl.concat(links.get_columns()))
    for one, other in links.rows():
        linked.merge(one, other)
    return {session: linked[session] for session in linked}


def _replace_in_events(lake: Lake, part: Part, hashed: HashedPeople, lists: dict[int, str]) -> Part | None:
    """None if no text changes."""
    events = lake.read([part])
    lists = {each: lists[each] for each in events["fragment_id"].unique() if each in lists}
    if not lists:
        return None
    own = events.with_row_index().filter(pl.col("fragment_id").is_in(list(lists)))
    own = (
        own.select("index", "fragment_id", *TEXTS).unpivot(index=["index", "fragment_id"]).drop_nulls("value")
    )
    changes: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for (listed,), rows in own.group_by(pl.col("fragment_id").replace_strict(lists).alias("people")):
        if known := hashed.find(listed, "\n".join(rows["value"].to_list())):
            for row, column, text in rows.select("index", "variable", "value").rows():
                if (safe := replace_known(known, text)) != text:
                    changes[column][row] = safe
    edits = [events[column].scatter(list(safe), list(safe.values())) for column, safe in changes.items()]
    return lake.write("events", events.with_columns(edits), tag=part.tag) if edits else None


def _mark(lake: Lake, part: Part, hashed: HashedPeople, lists: dict[int, str]) -> Part:
    fragments = pl.concat([pl.DataFrame(schema=FRAGMENTS), lake.read([part])], how="diagonal_relaxed")
    features = [
        replace_in_features(hashed.find(lists[fragment], document), document)
        if document and fragment in lists
        else document
        for fragment, document in fragments.select("fragment_id", "features").rows()
    ]
    marked = fragments.with_columns(
        features=pl.Series(features, dtype=pl.String),
        people=pl.col("fragment_id").replace_strict(lists, default=pl.col("people")),
    )
    return lake.write("fragments", marked, tag=part.tag)

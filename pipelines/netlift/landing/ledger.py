"""The ledger of files: the status of each file that was ever read, and its fragments in the lake."""

from collections.abc import Collection

import polars as pl

from netlift.lake import Lake
from netlift.lake.removal import remove
from netlift.lake.tables import FILES, FRAGMENTS, HOLDINGS, REJECTS

LEDGER = pl.Schema({**FILES, **HOLDINGS})
_SPANS = pl.Schema(
    {name: FRAGMENTS[name] for name in ("session_id", "fragment_id", "first_rank", "last_rank")}
)


def read_files(lake: Lake, schema: pl.Schema = FILES) -> pl.DataFrame:
    """The latest ledger row of each file."""
    files = lake.read(lake.parts("files"), schema).unique("file_key", keep="last")
    return files.sort([name for name in ("file", "file_key") if name in schema])


def read_rejects(lake: Lake) -> pl.DataFrame:
    """The records that were rejected when each file was last read."""
    return _current_rejects(lake, read_files(lake)).select("source", "file", "line", "reason").sort(pl.all())


def held_only_by(lake: Lake, file_keys: Collection[str]) -> list[int]:
    """The fragments that no other file has a copy of."""
    if not file_keys:
        return []
    files = read_files(lake, HOLDINGS)
    named = pl.col("file_key").is_in(list(file_keys))
    return sorted(set(_held(files.filter(named))) - set(_held(files.filter(~named))))


def settle(lake: Lake, found: Collection[str]) -> bool:
    """Ends a landing: removes the fragments that were replaced, and leaves one row for each file.

    `found` are the keys of this landing's files. Returns whether any was read again with changed settings.
    It works from the ledger alone, so the next landing completes one that was killed.
    """
    parts = lake.parts("files")
    rows = lake.read(parts, LEDGER)
    files = rows.unique("file_key", keep="last")
    is_found = files["file_key"].is_in(pl.Series(list(found), dtype=pl.String).implode())
    outdated = _outdated_copies(files, is_found)
    if files.height == rows.height and is_found.equals(files["in_last_run"]) and outdated.is_empty():
        return False
    reread = rows.filter("recipe_changed")["file_key"]
    stale = _superseded_history(lake, files.filter(pl.col("file_key").is_in(reread.implode())))
    files = files.with_columns(
        in_last_run=is_found, recipe_changed=False, replaced=pl.lit([], HOLDINGS["replaced"])
    )
    if stale.height:
        dropped = stale.group_by("file_key").agg(dropped="fragment_id")
        files = files.join(dropped, on="file_key", how="left")
        kept = pl.col("history").list.set_difference(pl.col("dropped").fill_null([]))
        files = files.with_columns(kept).drop("dropped")
    replaced = pl.concat([_ids(rows, "replaced"), stale["fragment_id"], _ids(outdated, "outdated")])
    # Without its stamp, a copy is read again if a later run finds it.
    files = files.update(outdated.select("file_key", "current", "recipe", stamp=pl.lit("")), on="file_key")
    remove(lake, fragments=replaced.filter(~replaced.is_in(_held(files).implode())).to_list())
    rejects = _current_rejects(lake, files).select(list(REJECTS))
    added = [lake.write("files", files), *([lake.write("rejects", rejects)] if rejects.height else [])]
    lake.commit(added, parts + lake.parts("rejects"))
    return len(reread) > 0 or outdated.height > 0


def _outdated_copies(files: pl.DataFrame, is_found: pl.Series) -> pl.DataFrame:
    """Files that moved, each with the newer reading that was made at its new place.

    Two readings may give one record different keys or ids, and it would count twice.
    """
    files = files.with_columns(name=pl.col("file").str.extract(r"[^/\\]*$", 0))
    content = ["source", "name", "size", "fingerprint"]
    has_sessions = pl.col("sessions") + pl.col("without_consent") > 0
    whole = files.filter(is_found, has_sessions, rejected=0, status="read").unique(content, keep="last")
    gone = files.filter(~is_found).select(*content, "file_key", outdated="current", old_recipe="recipe")
    copies = gone.join(whole.select(*content, "current", "recipe"), on=content)
    return copies.filter(pl.col("recipe") != pl.col("old_recipe"))


def _superseded_history(lake: Lake, files: pl.DataFrame) -> pl.DataFrame:
    """Fragments from a file's earlier content, where its new content spans the same part of their session."""
    files = files.filter(pl.col("history").list.len() > 0)
    spans = lake.read(lake.parts("fragments") if files.height else [], _SPANS).unique("fragment_id")
    old, new = (
        files.select("file_key", fragment_id=column).explode("fragment_id").join(spans, on="fragment_id")
        for column in ("history", "current")
    )
    new = new.group_by("file_key", "session_id").agg(start=pl.min("first_rank"), end=pl.max("last_rank"))
    inside = (pl.col("start") <= pl.col("first_rank")) & (pl.col("last_rank") <= pl.col("end"))
    covered = old.join(new, on=["file_key", "session_id"]).filter(inside | pl.col("first_rank").is_null())
    return covered.select("file_key", "fragment_id")


def _current_rejects(lake: Lake, files: pl.DataFrame) -> pl.DataFrame:
    readings = files.select("file_key", "run_id", "source", "file")
    return lake.read(lake.parts("rejects"), REJECTS).join(readings, on=["file_key", "run_id"])


def _held(files: pl.DataFrame) -> pl.Series:
    return pl.concat([_ids(files, "current"), _ids(files, "history")])


def _ids(files: pl.DataFrame, column: str) -> pl.Series:
    return files[column].explode().drop_nulls().rename("fragment_id")

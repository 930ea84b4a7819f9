"""The end of a landing: which earlier readings the new ones replace, and what must stay of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import polars as pl

from netlift.lake import Lake
from netlift.lake.removal import remove
from netlift.lake.tables import EVENTS, FRAGMENTS, HOLDINGS, REJECTS
from netlift.landing.discovery import LogFile
from netlift.landing.ledger import LEDGER, current_rejects, held, listed_ids
from netlift.landing.shard import Landing

_SPANS = pl.Schema(
    {
        name: FRAGMENTS[name]
        for name in (
            "session_id", "fragment_id", "first_rank", "last_rank", "started_at", "first_event_at",
            "fullness", "consent", "events_part",
        )
    }
)  # fmt: skip
_RECORDS = pl.Schema({name: EVENTS[name] for name in ("fragment_id", "key", "rank")})
_REDACTED_ID = re.compile(r"#([0-9a-f]{24})\Z")
# A reading and the earlier one. `replaced` has those of the `earlier` fragments that are to go.
_SUCCESSION = (
    "file_key", "run_id", "rejected", "current", "replaced", "earlier", "old_key", "old_run", "old_lines",
)  # fmt: skip


def settle(landing: Landing, found: Sequence[LogFile]) -> bool:
    """Removes the fragments that were replaced, and leaves one row of the ledger for each file.

    Returns whether any file was read again with changed settings.
    It works from the ledger alone, so the next landing completes one that was killed.
    """
    lake, by_key = landing.lake, {landing.file_key(file): file for file in found}
    parts = lake.parts("files")
    rows = lake.read(parts, LEDGER)
    files = rows.unique("file_key", keep="last")
    is_found = files["file_key"].is_in(pl.Series(list(by_key), dtype=pl.String).implode())
    moves = _find_moves(landing, files.with_columns(in_last_run=is_found), by_key)
    if files.height == rows.height and is_found.equals(files["in_last_run"]) and moves.is_empty():
        return False
    reread = rows.filter("recipe_changed")["file_key"]
    stale = _superseded_history(landing, files.filter(pl.col("file_key").is_in(reread.implode())))
    old_run, earlier, old_lines = (
        pl.col(name).shift().over("file_key") for name in ("run_id", "current", "stored_lines")
    )
    rows = rows.with_columns(old_key="file_key", old_run=old_run, earlier=earlier, old_lines=old_lines)
    successions = pl.concat([rows.select(_SUCCESSION), moves.select(_SUCCESSION)])
    stricter = _find_stricter(landing.lake, successions)
    files = files.with_columns(
        pl.col("history").list.set_difference(_by_file(files, stale)),
        pl.col("current").list.set_union(_by_file(files, _now_rejected(landing, stricter))),
        in_last_run=is_found,
        recipe_changed=False,
        replaced=pl.lit([], HOLDINGS["replaced"]),
    ).update(stricter.select("file_key", "stored_lines").unique("file_key", keep="last"), on="file_key")
    # Without its stamp, the old place is read again if a later run finds it.
    left = moves.unique("old_key").select(file_key="old_key", current="shared", stamp=pl.lit(""))
    files = files.update(left, on="file_key")
    replaced = pl.concat([listed_ids(successions, "replaced"), stale["fragment_id"]])
    remove(lake, fragments=replaced.filter(~replaced.is_in(held(files).implode())).to_list())
    rejects = current_rejects(lake, files).select(list(REJECTS))
    added = [lake.write("files", files), *([lake.write("rejects", rejects)] if rejects.height else [])]
    lake.commit(added, parts + lake.parts("rejects"))
    return len(reread) > 0 or bool((moves["recipe"] != moves["old_recipe"]).any())


def _by_file(files: pl.DataFrame, fragments: pl.DataFrame) -> pl.Series:
    lists = fragments.group_by("file_key").agg("fragment_id")
    return files.join(lists, on="file_key", how="left", maintain_order="left")["fragment_id"].fill_null([])


def _find_moves(landing: Landing, files: pl.DataFrame, found: Mapping[str, LogFile]) -> pl.DataFrame:
    """Files that moved, each with the newer reading that was made at its new place.

    Two readings may give one record different keys or ids, and it would count twice.
    """
    files = files.with_columns(name=pl.col("file").str.extract(r"[^/\\]*$", 0))
    files = files.filter(pl.col("fingerprint").is_not_null())
    new = files.filter("in_last_run", pl.col("sessions") + pl.col("without_consent") > 0, status="read")
    old = files.filter(~pl.col("in_last_run"), pl.col("current").list.len() > 0).select(
        "source", "name", old_key="file_key", old_run="run_id", old_size="size", old_print="fingerprint",
        old_lines="stored_lines", old_recipe="recipe", earlier="current",
    )  # fmt: skip
    content = ["source", "name", "size", "fingerprint"]
    same = old.with_columns(size="old_size", fingerprint="old_print").join(
        new.unique(content, keep="last"), on=content
    )
    same = same.filter(pl.col("recipe") != pl.col("old_recipe"))
    grown = _sharing_a_session(landing, old, new).filter(pl.col("size") > pl.col("old_size"))
    continues = [
        landing.fingerprint(found[key], size) == fingerprint
        for key, size, fingerprint in grown.select("file_key", "old_size", "old_print").rows()
    ]
    moves = pl.concat([same, grown.filter(pl.Series(continues, dtype=pl.Boolean))], how="diagonal")
    return moves.with_columns(
        replaced=pl.col("earlier").list.set_difference("current"),
        shared=pl.col("earlier").list.set_intersection("current"),
    ).filter(pl.col("replaced").list.len() > 0)


def _sharing_a_session(landing: Landing, old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Pairs of one name that are worth comparing. Some agents give all their logs the same name."""
    name = ["source", "name"]
    old, new = old.join(new, on=name, how="semi"), new.join(old, on=name, how="semi")
    spans = _read_spans(landing, pl.concat([listed_ids(old, "earlier"), listed_ids(new, "current")]))
    # The id may have changed with the settings.
    otherwise = pl.coalesce(pl.col("start", "fullness").cast(pl.Int64)).cast(pl.String)
    marks = spans.select("fragment_id", mark=pl.concat_list("session_id", otherwise)).explode("mark")
    before = old.select(*name, "old_key", fragment_id="earlier").explode("fragment_id")
    after = new.select(*name, "file_key", fragment_id="current").explode("fragment_id")
    before, after = (
        each.join(marks, on="fragment_id").drop("fragment_id").unique() for each in (before, after)
    )
    pairs = before.join(after, on=[*name, "mark"]).select("old_key", "file_key").unique()
    return pairs.join(old, on="old_key").join(new.drop(name), on="file_key")


def _find_stricter(lake: Lake, successions: pl.DataFrame) -> pl.DataFrame:
    """The readings that reject lines which an earlier one did not, with these as `stored_lines`."""
    successions = successions.filter(pl.col("rejected") > 0, pl.col("replaced").list.len() > 0)
    lines: defaultdict[tuple[str, str], Counter[int | None]] = defaultdict(Counter)
    for key, run, line, _ in lake.read(lake.parts("rejects") if successions.height else [], REJECTS).rows():
        lines[key, run][line] += 1
    readings = successions.select("file_key", "run_id", "old_key", "old_run", "old_lines").rows()
    stored = [
        list((lines[key, run] - (lines[old_key, old_run] - Counter(old_lines))).elements())
        for key, run, old_key, old_run, old_lines in readings
    ]
    successions = successions.with_columns(stored_lines=pl.Series(stored, dtype=HOLDINGS["stored_lines"]))
    return successions.filter(pl.col("stored_lines").list.len() > 0)


def _now_rejected(landing: Landing, stricter: pl.DataFrame) -> pl.DataFrame:
    """The earlier fragments that a stricter reading lacks."""
    old, new = _compare(landing, stricter, "earlier")
    # If no session of a file has its old id, all were renamed, and are known by when they started.
    renamed = old.join(old.join(new, on=["file_key", "session_id"], how="semi"), on="file_key", how="anti")
    renamed = renamed.join(new, on=["file_key", "start"], how="semi", nulls_equal=True)
    lost = old.filter(pl.col("consent").fill_null(False) | (not landing.require_consent))
    covered = _covered(old, new).join(_with_gaps(landing.lake, old, new), on="fragment_id", how="anti")
    for replaced in (covered, renamed):
        lost = lost.join(replaced, on=["file_key", "fragment_id"], how="anti")
    return lost.select("file_key", "fragment_id")


def _with_gaps(lake: Lake, old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Old fragments with a moment that the new lack, and the same keys elsewhere, so nothing counts twice."""
    paths = {*old["events_part"], *new["events_part"]}
    events = lake.read([part for part in lake.parts("events") if part.path in paths], _RECORDS)
    before, after = (each.join(events, on="fragment_id") for each in (old, new))
    missing = before.join(after, on=["file_key", "session_id", "key"], how="anti")
    rekeyed = missing.join(after, on=["file_key", "session_id", "rank"], how="semi")
    return missing.join(rekeyed, on="fragment_id", how="anti").select("fragment_id").unique()


def _superseded_history(landing: Landing, files: pl.DataFrame) -> pl.DataFrame:
    """Fragments from a file's earlier content, where its new content spans the same part of their session."""
    return _covered(*_compare(landing, files.filter(pl.col("history").list.len() > 0), "history"))


def _covered(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    new = new.group_by("file_key", "session_id").agg(low=pl.min("first_rank"), high=pl.max("last_rank"))
    inside = (pl.col("low") <= pl.col("first_rank")) & (pl.col("last_rank") <= pl.col("high"))
    covered = old.join(new, on=["file_key", "session_id"]).filter(inside | pl.col("first_rank").is_null())
    return covered.select("file_key", "fragment_id")


def _compare(landing: Landing, files: pl.DataFrame, column: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each file's fragments in a column, and its current ones."""
    spans = _read_spans(landing, pl.concat([listed_ids(files, column), listed_ids(files, "current")]))
    old, new = (
        files.select("file_key", fragment_id=each).explode("fragment_id").join(spans, on="fragment_id")
        for each in (column, "current")
    )
    return old, new


def _read_spans(landing: Landing, ids: pl.Series) -> pl.DataFrame:
    """A session's id is given as its pseudonym, which is the same whether or not a pattern redacts it."""
    lake, pseudonyms = landing.lake, landing.redactor.pseudonyms
    spans = lake.read(lake.parts("fragments") if len(ids) else [], _SPANS)
    spans = spans.filter(pl.col("fragment_id").is_in(ids.implode())).unique("fragment_id")
    names = [
        found[1] if (found := _REDACTED_ID.search(name)) else pseudonyms.of("name", name)
        for name in spans["session_id"]
    ]
    return spans.with_columns(
        session_id=pl.Series(names, dtype=pl.String), start=pl.coalesce("started_at", "first_event_at")
    )

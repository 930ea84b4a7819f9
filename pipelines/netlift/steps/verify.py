"""Checking every stored byte, and giving up damaged parts so that the sources can fill their place."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from netlift.errors import UsageError
from netlift.lake import Lake, Part, open_lake
from netlift.lake.integrity import Damage, find_damage, seal
from netlift.lake.tables import FRAGMENTS
from netlift.landing.ledger import LEDGER
from netlift.steps.runs.lock import writer_lock
from netlift.warehouse import build
from netlift.warehouse.opening import find_fault
from netlift.workspace import Workspace

_LINKS = pl.Schema({name: FRAGMENTS[name] for name in ("fragment_id", "events_part")})
_SESSIONS = "The next run lands again what the sources still hold. Sessions whose files are gone are lost."
_ERASURES = "Records of erasures were lost. Repeat every `netlift forget` before the next run."
# By table: what follows from losing a part of it.
_CONSEQUENCES = {
    "events": _SESSIONS,
    "fragments": _SESSIONS,
    "erasures": _ERASURES,
    "refusals": _ERASURES,
    "answers": "The next run with `--full-refresh` asks those questions again.",
    "labels": "The next run labels those messages again.",
    "reviews": "Some reviews are lost. Import their file again, or run `netlift review`.",
    "side_rows": "The next run reads the side tables again.",
    "runs": "Some runs are no longer listed.",
}


@dataclass(frozen=True)
class Verification:
    lake: str
    parts: int
    damage: list[Damage]
    warehouse_fault: str | None
    # What a repair leaves to be done, or has lost.
    consequences: list[str]


def verify(workspace: Workspace, *, repair: bool = False) -> Verification:
    lake = open_lake(workspace)
    if lake.get("format.json") is None:
        raise UsageError(f"There is no lake at {lake.url}. Name the workspace with --home.")
    workspace.create()
    with writer_lock(workspace, "netlift verify"):
        count, damage = len(lake.parts()), find_damage(lake, contents=True)
        if repair and damage:
            build.discard(workspace)
            _give_up(lake, [each.part for each in damage if each.part])
            for each in damage:
                lake.delete(each.path)
        if repair or not damage:
            lake.check_format()
            seal(lake)
        return Verification(lake.url, count, damage, find_fault(workspace), _consequences(damage))


def _give_up(lake: Lake, lost: Sequence[Part]) -> None:
    """One commit drops the parts and the rows that depend on them, and has their files read again."""
    added: list[Part] = []
    removed = list(lost)

    def sound(table: str) -> list[Part]:
        return [part for part in lake.parts(table) if part not in lost]

    def keep_only(part: Part, condition: pl.Expr) -> str:
        if lake.read([part], _LINKS).filter(condition).height == part.rows:
            return part.path
        added.append(lake.write(part.table, lake.read([part]).filter(condition), tag=part.tag))
        removed.append(part)
        return added[-1].path

    has_events = pl.col("events_part").is_in([part.path for part in sound("events")])
    links = lake.read(sound("fragments"), _LINKS).filter(has_events)
    # No erasure could find events that belong to no fragment.
    moved = {
        part.path: keep_only(
            part, pl.col("fragment_id").is_in(links.filter(events_part=part.path)["fragment_id"].implode())
        )
        for part in sound("events")
    }
    for part in sound("fragments"):
        stored = lake.read([part])
        if not (kept := stored.filter(has_events).with_columns(pl.col("events_part").replace(moved))).equals(
            stored
        ):
            added.append(lake.write("fragments", kept, tag=part.tag))
            removed.append(part)
    ledger = lake.read(sound("files"), LEDGER)
    unread = _needs_reading(ledger, links["fragment_id"], {part.table for part in lost})
    added.append(
        lake.write("files", ledger.with_columns(stamp=pl.when(unread).then(pl.lit("")).otherwise("stamp")))
    )
    lake.commit(added, removed + sound("files"))


def _needs_reading(ledger: pl.DataFrame, fragments: pl.Series, tables: Collection[str]) -> pl.Expr:
    held = ledger.select("file_key", "current").explode("current").drop_nulls()
    lacking = held.filter(~pl.col("current").is_in(fragments.implode()))["file_key"]
    return (
        pl.col("file_key").is_in(lacking.implode())
        | (pl.lit("rejects" in tables) & (pl.col("rejected") > 0))
        | (pl.lit("refusals" in tables) & (pl.col("without_consent") > 0))
    )


def _consequences(damage: Sequence[Damage]) -> list[str]:
    lines = []
    for part in (each.part for each in damage if each.part):
        if part.table.startswith("results/"):
            day = part.tag.partition("/")[0]
            lines.append(f"Compute the lost results again: netlift backfill --from {day} --to {day}")
        elif part.table in _CONSEQUENCES:
            lines.append(_CONSEQUENCES[part.table])
    return list(dict.fromkeys(lines))

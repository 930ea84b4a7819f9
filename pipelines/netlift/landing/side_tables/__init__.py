"""Landing side tables. Each file has one part in the lake, which is replaced when the file changes."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from netlift.config.side_tables import SideTable
from netlift.config.sources import Source
from netlift.config.storage import Storage
from netlift.errors import UsageError
from netlift.lake import Lake, Part
from netlift.lake.tables import FRAGMENTS, SIDE_ROWS
from netlift.landing.discovery import LogFile, discover
from netlift.landing.entire import Transcript
from netlift.landing.side_tables.letter_case import user_columns
from netlift.landing.side_tables.rows import read_side_rows
from netlift.privacy.consent import Refusals
from netlift.privacy.redaction import Redactor
from netlift.workspace import LAUNCHES

log = logging.getLogger(__name__)

_UNITS = pl.Schema({name: FRAGMENTS[name] for name in ("session_id", "user_key")})


def find_side_files(
    tables: Sequence[SideTable], base: Path, storage: Storage
) -> list[tuple[SideTable, list[LogFile]]]:
    found = [(table, discover(Source(path=table.path), base, storage=storage)) for table in tables]
    # Excel keeps a lock file named ~$… beside an open table.
    return [
        (table, [file for file in files if not file.path.name.startswith("~$")]) for table, files in found
    ]


def land_side_tables(
    lake: Lake,
    redactor: Redactor,
    base: Path,
    found: Sequence[tuple[SideTable, list[LogFile]]],
    metrics: Sequence[str] = (),
) -> None:
    """A deleted file's rows stay for as long as its table is configured.

    A part's tag is ENTRY/RELATIVE PATH/ABSOLUTE PATH/STAMP, each a hash. Either path identifies the file,
    since a workspace may move with its tables or without them.
    """
    key = redactor.pseudonyms.of
    stored: defaultdict[str, list[Part]] = defaultdict(list)
    for part in lake.parts("side_rows"):
        stored[part.tag.partition("/")[0]].append(part)
    entries = {key("table", f"{table.kind}:{table.path}"): (table, files) for table, files in found}
    removed = [part for entry, parts in stored.items() if entry not in entries for part in parts]
    added = []
    for entry, (table, files) in entries.items():
        if not files and table.path != LAUNCHES:
            log.warning(
                "There is no side table at %s. What was landed before stays.", *redactor.lines([table.path])
            )
        unclaimed = stored[entry]
        for file in files:
            where = os.path.relpath(file.path, base) if isinstance(file.path, Path) else file.path.url
            paths = key("file", where), key("path", ascii(str(file.path)))
            wanted = metrics if table.kind == "metrics" else ()
            stamp = key("stamp", repr((file.size, file.modified_ns, table, redactor.version, *wanted)))
            tag = "/".join((entry, *paths, stamp))
            earlier = [part for part in unclaimed if not set(paths).isdisjoint(part.tag.split("/"))]
            unclaimed = [part for part in unclaimed if part not in earlier]
            if [part.tag for part in earlier] != [tag]:
                rows = _read(lake, redactor, table, file, wanted, had_rows=any(part.rows for part in earlier))
                added.append(lake.write("side_rows", rows, tag=tag))
                removed += earlier
        removed += _outdated_copies(lake, unclaimed, redactor.lines([str(file.path) for file in files]))
    lake.commit(added, removed)


def _outdated_copies(lake: Lake, parts: Sequence[Part], present: Sequence[str]) -> Iterator[Part]:
    """Lake format 1 tags no absolute path, so there a move left a second copy of a file's rows."""
    newer = set(present)
    for part in reversed(parts):
        if part.tag.count("/") == 2 and part.rows:
            name = lake.read([part], pl.Schema({"file": SIDE_ROWS["file"]}))["file"][0]
            if name in newer:
                yield part
            newer.add(name)


def read_assigned_units(lake: Lake) -> pl.DataFrame:
    """Every assignment of the side tables, whether or not its unit ever had a session."""
    rows = lake.read(lake.parts("side_rows"), SIDE_ROWS).filter(pl.col("arm").is_not_null())
    seen = lake.read(lake.parts("fragments") if rows.height else [], _UNITS)
    has_session = pl.any_horizontal(
        pl.col(name).is_in(seen[name].implode()).fill_null(False) for name in _UNITS
    )
    units = rows.select(
        "experiment", "component", "arm", "unit", "split", "propensity", "assigned_at",
        unit_key=pl.coalesce("session_id", "user_key"), has_session=has_session,
    )  # fmt: skip
    return units.unique().sort(pl.all())


def _read(
    lake: Lake, redactor: Redactor, table: SideTable, file: LogFile, metrics: Sequence[str], *, had_rows: bool
) -> pl.DataFrame:
    (name,) = redactor.lines([str(file.path)])
    if isinstance(file.path, Transcript):
        raise UsageError("A side table cannot be an `entire:` path. Put that under `sources`.")
    try:
        rows = read_side_rows(file.path, table, metrics)
    except (UsageError, OSError) as error:
        (reason,) = redactor.lines([str((isinstance(error, OSError) and error.strerror) or error)])
        raise UsageError(f"Side table {name}: {reason}.") from None
    if not rows and had_rows:
        raise UsageError(
            f"Side table {name}: it has no rows now, and had some before. Those are kept. Restore the file, "
            "or drop them by taking the table out of `side_tables` for one run."
        )
    if not rows and table.path != LAUNCHES:
        log.warning("The side table %s has a header and no rows.", name)
    for row in rows:
        row["file"] = name
        if user := row.pop("user_id"):
            row |= user_columns(user, redactor.pseudonyms)
    frame = pl.DataFrame(rows, SIDE_ROWS)
    frame = frame.with_columns(
        *(redactor.names(frame[column]) for column in ("session_id", "experiment", "component", "arm")),
        redactor.documents(frame["split"]),
        redactor.documents(frame["features"], named_values=True),
    )
    refusals = Refusals(lake, redactor.pseudonyms)
    return frame.filter(~refusals.cover(frame["session_id"]), ~refusals.erased(frame["user_key"]))

"""Erasing users. Each stage works from what is stored, so a killed erasure can be repeated."""

import glob
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl

from netlift.config import load_config
from netlift.config.sources import Source
from netlift.errors import UsageError
from netlift.lake import Lake, open_lake, s3
from netlift.lake.results import newest_date
from netlift.lake.tables import ERASURES, FRAGMENTS, SIDE_ROWS
from netlift.landing.discovery import LogFile
from netlift.landing.ledger import LEDGER, read_files
from netlift.landing.shard import Landing
from netlift.privacy.consent import Refusals
from netlift.privacy.pseudonyms import Pseudonyms, load_pseudonyms
from netlift.privacy.redaction import Redactor
from netlift.steps.runs import recovery
from netlift.steps.runs.lock import writer_lock
from netlift.warehouse import build
from netlift.warehouse.erasure import erase_rows
from netlift.workspace import Workspace

_REDACTED = re.compile(r"\[(?!USER])[A-Z_]+]")
_HELD = pl.Schema(
    {
        name: FRAGMENTS[name]
        for name in ("session_id", "fragment_id", "absorbs", "user_key", "started_at", "first_event_at")
    }
)


@dataclass(frozen=True)
class Erasure:
    sessions: int
    side_rows: int
    # The sources that held the users when they were last read.
    files: list[str]
    # The first and last date whose published results may have counted the sessions.
    dates: tuple[date, date] | None


def forget(workspace: Workspace, user_ids: Sequence[str]) -> Erasure:
    if not all(user.strip() for user in user_ids):
        raise UsageError("--user is empty. Give the id as the logs have it.")
    config, lake = load_config(workspace), open_lake(workspace)
    if lake.get("format.json") is None and not workspace.inbox.is_dir():
        raise UsageError(f"There is no workspace at {workspace.root}. Name it with --home.")
    workspace.create()
    with writer_lock(workspace, "netlift forget"):
        lake.check_format()
        pseudonyms = load_pseudonyms(workspace, lake)
        spellings = {spelled for user in user_ids for spelled in (user, user.strip())}
        user_keys = sorted(pseudonyms.of("user", user) for user in spellings)
        fragments, side_rows = _note(lake, pseudonyms, user_keys)
        # Deleted rows linger in a database file's free blocks.
        build.discard(workspace)
        refusals = Refusals(lake, pseudonyms)
        refusals.enforce()
        recovery.clear_leftovers(workspace, lake)
        erase_rows(workspace, refusals.cover, refusals.erased)
        files = _files(lake, Redactor(pseudonyms, config.privacy.patterns), user_keys)
    first = fragments.select(pl.min_horizontal("started_at", "first_event_at").min().dt.date()).item()
    last = newest_date(lake)
    dates = (first, last) if first and last and first <= last else None
    named = fragments.filter(pl.col("user_key").is_not_null())["session_id"]
    return Erasure(named.n_unique(), side_rows, files, dates)


def _note(lake: Lake, pseudonyms: Pseudonyms, user_keys: Sequence[str]) -> tuple[pl.DataFrame, int]:
    """Records the erasure, with the files that hold each user. From here on, any run would finish it."""
    stored, side = lake.read(lake.parts("fragments"), _HELD), lake.read(lake.parts("side_rows"), SIDE_ROWS)
    files = (
        read_files(lake, LEDGER).select("file_key", "run_id", fragment_id="current").explode("fragment_id")
    )
    rows, going, side_rows = [], [], 0
    for user_key in user_keys:
        ids = stored.filter(user_key=user_key)["session_id"]
        while (own := stored.filter(pl.col("session_id").is_in(ids.implode()))).height and (
            more := set(own["absorbs"].explode().drop_nulls()) - set(ids)
        ):
            ids = pl.concat([ids, pl.Series(sorted(more))])
        own_side = side.filter((pl.col("user_key") == user_key) | pl.col("session_id").is_in(ids.implode()))
        key = pl.lit(pseudonyms.of("erased", user_key)).alias("erased_key")
        rows += [
            pl.select(key),
            files.join(own, on="fragment_id").select("file_key", "run_id").with_columns(key),
            own_side.select(side_table="file").with_columns(key),
        ]
        going.append(own)
        side_rows += own_side.height
    noted = pl.concat([ERASURES.to_frame(), *rows], how="diagonal").unique()
    lake.commit([lake.write("erasures", noted)])
    return pl.concat(going), side_rows


def _files(lake: Lake, redactor: Redactor, user_keys: Sequence[str]) -> list[str]:
    keys = [redactor.pseudonyms.of("erased", user_key) for user_key in user_keys]
    noted = lake.read(lake.parts("erasures"), ERASURES).filter(pl.col("erased_key").is_in(keys))
    logs = read_files(lake).join(noted, on=["file_key", "run_id"], how="semi")
    landing, found = Landing(lake, redactor, ""), set()
    for key, name in [
        *logs.select("file_key", "file").rows(),
        *((None, n) for n in noted["side_table"] if n),
    ]:
        if s3.is_url(name) or _REDACTED.search(name):
            found.add(name)
            continue
        # The lake has the path without its account name. Which file it is, if any still, shows in its key.
        for path in glob.glob(glob.escape(name).replace(glob.escape("[USER]"), "*")):  # noqa: PTH207
            if key in (None, landing.file_key(LogFile(Path(path), 0, 0, Source(path=path)))):
                found.add(path)
    return sorted(found)

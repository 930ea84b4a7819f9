"""Erasing users and sessions. Each stage works from what is stored, so a killed erasure can be repeated."""

import glob
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl

from netlift.config import load_config
from netlift.config.sources import Source
from netlift.errors import UsageError
from netlift.lake import Lake, open_lake, s3
from netlift.lake.integrity import find_damage, refuse
from netlift.lake.results import newest_date
from netlift.lake.tables import ERASURES
from netlift.landing import entire
from netlift.landing.discovery import LogFile
from netlift.landing.ledger import read_files
from netlift.landing.shard import Landing
from netlift.landing.traces import Finder, Traces
from netlift.monitoring.alerts.state import ALERTS_FILE
from netlift.privacy.consent import Refusals
from netlift.privacy.leftovers import ERASED, is_telling, replace_words
from netlift.privacy.pseudonyms import Pseudonyms, load_pseudonyms, peek_pseudonyms
from netlift.privacy.redaction import Redactor
from netlift.sdk import spool
from netlift.steps.runs import erasure, recovery
from netlift.steps.runs.lock import writer_lock
from netlift.workspace import Workspace

_REDACTED = re.compile(r"\[(?!USER]|ERASED])[A-Z_]+]")


@dataclass(frozen=True)
class Erasure:
    sessions: int
    side_rows: int
    # The ids that the lake holds nothing of, and those of them that were forgotten before.
    unmatched: list[str]
    repeated: list[str]
    # The sources that held the users when they were last read.
    files: list[str]
    # The first and last date whose published results may have counted the sessions.
    dates: tuple[date, date] | None


def forget(
    workspace: Workspace, user_ids: Sequence[str], session_ids: Sequence[str] = (), *, dry_run: bool = False
) -> Erasure:
    if not (user_ids or session_ids) or not all(name.strip() for name in (*user_ids, *session_ids)):
        raise UsageError("Give --user or --session, with the id as the logs have it. It cannot be empty.")
    config, lake = load_config(workspace), open_lake(workspace)
    if lake.get("format.json") is None and not workspace.inbox.is_dir():
        raise UsageError(f"There is no workspace at {workspace.root}. Name it with --home.")
    if dry_run:
        pseudonyms = load_pseudonyms(workspace, lake) if lake.get("key-check") else peek_pseudonyms(workspace)
        redactor = Redactor(pseudonyms, config.privacy.patterns)
        return _describe(lake, redactor, _find(workspace, lake, redactor, user_ids, session_ids))
    workspace.create()
    with writer_lock(workspace, "netlift forget"):
        lake.check_format()
        refuse(lake, find_damage(lake))
        redactor = Redactor(load_pseudonyms(workspace, lake), config.privacy.patterns)
        found = _find(workspace, lake, redactor, user_ids, session_ids)
        described = _describe(lake, redactor, found)
        _note(lake, redactor.pseudonyms, found)
        # A mistyped id may be an ordinary word, which must stay in other people's text.
        ids = [traces.name.strip() for traces in found if traces.is_held or traces.was_forgotten]
        erasure.enforce(workspace, lake, redactor.pseudonyms, ids)
        refusals = Refusals(lake, redactor.pseudonyms)
        spool.drop_sessions(
            workspace.root, lambda name: refusals.is_refused_session(*redactor.name_list([name]))
        )
        erasure.delete_draws(workspace, config, refusals.is_refused_session)
        recovery.clear_leftovers(workspace, lake)
        _mask_files(workspace, lake, list(filter(is_telling, ids)))
    return described


def _find(
    workspace: Workspace, lake: Lake, redactor: Redactor, user_ids: Sequence[str], session_ids: Sequence[str]
) -> list[Traces]:
    finder = Finder(lake, redactor, spool.read_sessions(workspace.root))
    return [
        *map(finder.of_user, dict.fromkeys(user_ids)),
        *map(finder.of_session, dict.fromkeys(session_ids)),
    ]


def _note(lake: Lake, pseudonyms: Pseudonyms, found: Sequence[Traces]) -> None:
    """Records the erasure, with the files that hold each user. From here on, any run would finish it."""
    refusals, rows = Refusals(lake, pseudonyms), [ERASURES.to_frame()]
    for traces in found:
        refusals.add(traces.session_ids)
        for key in traces.erased_keys:
            rows += [pl.select(erased_key=pl.lit(key)), traces.holders.with_columns(erased_key=pl.lit(key))]
    lake.commit([lake.write("erasures", pl.concat(rows, how="diagonal").unique()), *refusals.write()])


def _describe(lake: Lake, redactor: Redactor, found: Sequence[Traces]) -> Erasure:
    keys = [key for traces in found for key in traces.erased_keys]
    noted = lake.read(lake.parts("erasures"), ERASURES).filter(
        pl.col("erased_key").is_in(pl.Series(keys, dtype=pl.String).implode())
    )
    holders = pl.concat([noted, *(traces.holders for traces in found)], how="diagonal")
    first, last = (
        min((traces.first_day for traces in found if traces.first_day), default=None),
        newest_date(lake),
    )
    return Erasure(
        sessions=len({name for traces in found for name in traces.counted}),
        side_rows=len({row for traces in found for row in traces.side_rows}),
        unmatched=[traces.name for traces in found if not traces.is_held],
        repeated=[traces.name for traces in found if traces.was_forgotten and not traces.is_held],
        files=_files(lake, redactor, holders),
        dates=(first, last) if first and last and first <= last else None,
    )


def _files(lake: Lake, redactor: Redactor, holders: pl.DataFrame) -> list[str]:
    logs = read_files(lake).join(holders, on=["file_key", "run_id"], how="semi")
    landing, found = Landing(lake, redactor, ""), set()
    side_tables = [(None, name) for name in holders["side_table"].drop_nulls().unique()]
    for key, name in [*logs.select("file_key", "file").rows(), *side_tables]:
        if s3.is_url(name) or entire.is_source(name) or _REDACTED.search(name):
            found.add(name)
            continue
        # The lake has the path without its account name. Which file it is, if any still, shows in its key.
        pattern = glob.escape(name).replace(glob.escape("[USER]"), "*").replace(glob.escape(ERASED), "*")
        for path in glob.glob(pattern):  # noqa: PTH207
            if key in (None, landing.file_key(LogFile(Path(path), 0, 0, Source(path=path)))):
                found.add(path)
    return sorted(found)


def _mask_files(workspace: Workspace, lake: Lake, ids: Collection[str]) -> None:
    """Alerts and reports quote no session, but a source or a project may be named after a user."""
    if not ids:
        return

    def masked(content: bytes) -> bytes | None:
        if not any(name.encode() in content for name in ids):
            return None
        return replace_words(content.decode(errors="surrogateescape"), ids).encode(errors="surrogateescape")

    if content := masked(lake.get(ALERTS_FILE) or b""):
        lake.put(ALERTS_FILE, content)
    for path in workspace.reports.rglob("*"):
        if path.suffix in (".html", ".md", ".csv", ".json") and (content := masked(path.read_bytes())):
            path.write_bytes(content)

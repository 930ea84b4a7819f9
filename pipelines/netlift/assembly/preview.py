"""What a run would make of some files. They are landed and merged in a temporary lake."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import polars as pl

from netlift.assembly import merge
from netlift.lake import Lake
from netlift.lake.tables import FRAGMENTS
from netlift.landing.bare_turns import separate_turn_lists
from netlift.landing.discovery import LogFile
from netlift.landing.ledger import read_files, read_rejects
from netlift.landing.replacement import settle
from netlift.landing.shard import Landing, land_shard
from netlift.privacy.consent import Refusals
from netlift.privacy.redaction import Redactor
from netlift.sql import load_sql
from netlift.warehouse import build
from netlift.workspace import Workspace

_LEDGER_COUNTS = ("records", "rejected", "pending", "ignored", "sessions", "duplicates", "without_consent")
_MAX_LISTED = 20
_SESSION_IDS = pl.Schema({"session_id": FRAGMENTS["session_id"]})


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    """One session. The counts are of its main thread, and None where the log does not give them."""

    session_id: str
    source_format: str
    model: str | None
    project: str | None
    started_at: datetime | None
    human_turns: int | None
    # Includes the calls that only poll a running command, which `shell_calls` leaves out.
    tool_calls: int | None
    shell_calls: int | None
    # Commands that ran and ended with a status other than zero.
    shell_nonzero: int


@dataclass(frozen=True)
class Preview:
    """Everything in it is redacted."""

    # In the order in which they were read.
    sessions: list[Summary]
    counts: Counter[str]
    # The first unclaimed files and rejects, and the ignored types.
    notes: list[str]


def preview(files: Sequence[LogFile], redactor: Redactor, *, require_consent: bool) -> Preview:
    with TemporaryDirectory(prefix="netlift-inspect-") as folder:
        workspace = Workspace(Path(folder))
        lake = Lake(str(workspace.lake))
        landing = Landing(lake, redactor, "inspect", require_consent)
        lake.commit(land_shard(landing, files))
        separate_turn_lists(landing, files)
        settle(landing, files)
        # A refusal may have been read after its session was written.
        withdrawn = Refusals(lake, redactor.pseudonyms).enforce()
        ledger = read_files(lake)
        counts = Counter(ledger.select(pl.col(_LEDGER_COUNTS).sum()).row(0, named=True))
        counts.update(f"files_{status}" for status in ledger["status"])
        counts.update(sessions=-withdrawn, without_consent=withdrawn)
        return Preview(_summaries(workspace, lake), counts, _notes(ledger, read_rejects(lake)))


def _summaries(workspace: Workspace, lake: Lake) -> list[Summary]:
    workspace.build.mkdir()
    with build.connect(workspace) as database:
        merge.open_fragments(database, lake)
        # No count here depends on which sessions are idle.
        merge.find_work(database, datetime.max, None)  # noqa: DTZ901
        merge.assemble(database, lake)
        summaries = database.sql(load_sql(__package__, "summarize_sessions")).pl()
    in_order = lake.read(lake.parts("fragments"), _SESSION_IDS).unique(maintain_order=True)
    summaries = in_order.join(summaries, on="session_id", maintain_order="left")
    return [Summary(**row) for row in summaries.iter_rows(named=True)]


def _notes(ledger: pl.DataFrame, rejects: pl.DataFrame) -> list[str]:
    unclaimed = ledger.filter(status="unclaimed")["file"]
    notes = [f"No reader claims {file}." for file in unclaimed[:_MAX_LISTED]]
    if len(unclaimed) > _MAX_LISTED:
        notes.append(f"No reader claims {len(unclaimed) - _MAX_LISTED:,} more files.")
    for file, line, reason in rejects.select("file", "line", "reason").head(_MAX_LISTED).rows():
        notes.append(f"{file}:{line}: {reason}" if line else f"{file}: {reason}")
    if rejects.height > _MAX_LISTED:
        notes.append(f"{rejects.height - _MAX_LISTED:,} more records were rejected.")
    ignored: Counter[str] = Counter()
    for types in ledger["ignored_types"]:
        ignored.update(json.loads(types))
    if ignored:
        listed = ", ".join(f"{kind} ({count:,})" for kind, count in ignored.most_common())
        notes.append(f"Ignored: {listed}.")
    return notes

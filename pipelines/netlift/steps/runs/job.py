"""One run's record, and what its steps need. Steps may run in different processes, so it is kept on disk."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path

import msgspec

from netlift.config import Config
from netlift.errors import NetliftError
from netlift.lake import Lake, open_lake
from netlift.workspace import Workspace

# Told the step's name, and how much of how much is done. The total is None while it is unknown.
Progress = Callable[[str, int, int | None], None]


def no_progress(step: str, done: int, total: int | None) -> None:
    """For callers that show nothing."""


def utc_now() -> datetime:
    """Without a zone, as every time in the tables is."""
    return datetime.now(UTC).replace(tzinfo=None)


class Run(msgspec.Struct, kw_only=True):
    run_id: str
    started_at: datetime
    paths: tuple[str, ...]
    # None until the logs are landed, if the date is to be the newest session's.
    as_of: date | None
    window_days: int | None
    # The last date of the backfill that this run is part of.
    backfill_to: date | None = None
    # The date was given, and not taken from the newest session.
    dated: bool = False
    # An intraday batch, which estimates nothing.
    provisional: bool = False
    # The report withholds figures that rest on few users, whatever the settings say.
    public: bool = False
    # A scheduler does its steps one by one, and frees the lock between them.
    stepwise: bool = False
    # The step that began last.
    step: str = "land"
    full_refresh: bool = False
    # A batch that has found nothing to publish.
    idle: bool = False
    # A digest of the facts and settings as they stood after landing.
    inputs: str = ""
    classifier: str | None = None
    # What the results rest on, and why they differ from those that they replace.
    provenance: dict[str, str | int | bool | None] = {}
    change: str | None = None
    seconds: dict[str, float] = {}
    counts: dict[str, int] = {}
    # The version of the build database that each step saw.
    saw: dict[str, str] = {}


@dataclass
class Job:
    workspace: Workspace
    config: Config
    run: Run
    progress: Progress = no_progress

    @cached_property
    def lake(self) -> Lake:
        lake = open_lake(self.workspace, self.config)
        lake.check_format()
        return lake

    def advancing(self, step: str) -> Callable[[int, int], None]:
        """Reports pieces of a step. One more is counted, since the step ends after its last piece."""
        return lambda done, total: self.progress(step, done, total + 1)

    @property
    def folder(self) -> Path:
        return run_folder(self.workspace, self.run.run_id)

    @property
    def as_of(self) -> date:
        if self.run.as_of is None:
            raise NetliftError("This run has no date yet. Run its land step first.")
        return self.run.as_of


def run_folder(workspace: Workspace, run_id: str) -> Path:
    return workspace.build / "runs" / run_id


def save_run(workspace: Workspace, run: Run) -> None:
    folder = run_folder(workspace, run.run_id)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "run.partial").write_bytes(msgspec.json.encode(run))
    (folder / "run.partial").replace(folder / "run.json")


def load_run(workspace: Workspace, run_id: str) -> Run:
    try:
        return msgspec.json.decode((run_folder(workspace, run_id) / "run.json").read_bytes(), type=Run)
    except FileNotFoundError as error:
        raise NetliftError(f"Run {run_id} is no longer in {workspace.build}. Start a new run.") from error

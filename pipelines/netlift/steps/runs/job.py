"""One run's record, and what its steps need. Steps may run in different processes, so it is kept on disk."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path
from typing import Literal

import msgspec

from netlift.config import Config, load_config
from netlift.errors import NetliftError, UsageError
from netlift.lake import Lake, open_lake
from netlift.landing.discovery import absolute
from netlift.workspace import Workspace

# Told the step's name, and how much of how much is done. The total is None while it is unknown.
Progress = Callable[[str, int, int | None], None]
# A number of days, all history, or None for what the settings say.
WindowDays = int | Literal["all"] | None


def no_progress(step: str, done: int, total: int | None) -> None:
    """For callers that show nothing."""


def utc_now() -> datetime:
    """Without a zone, as every time in the tables is."""
    return datetime.now(UTC).replace(tzinfo=None)


class Request(msgspec.Struct, frozen=True, kw_only=True):
    """What kind of run was asked for."""

    # Without any, the configured sources are read, else the inbox.
    paths: tuple[str, ...] = ()
    # The date was given, and not taken from the newest session.
    dated: bool = False
    # The last date of the backfill that this run is part of.
    backfill_to: date | None = None
    # An intraday batch, which estimates nothing.
    provisional: bool = False
    # A scheduler does its steps one by one, and frees the lock between them.
    scheduled: bool = False
    # The report withholds figures that rest on few users, whatever the settings say.
    public: bool = False
    full_refresh: bool = False
    # `retention` may delete an unusual share of history.
    confirm_expiry: bool = False


class State(msgspec.Struct, kw_only=True):
    """What a step leaves for the later ones."""

    # A digest of the facts and settings as they stood after landing.
    inputs: str = ""
    # And of what the results will rest on, once the tables are built.
    request: str = ""
    classifier: str | None = None
    # The language model failed, so the default classifier labelled everything.
    llm_failed: bool = False
    # By step: the version of the build database that it last completed on.
    versions: dict[str, str] = {}
    # By step: how many shards it was split into.
    shards: dict[str, int] = {}


class Run(msgspec.Struct, kw_only=True):
    run_id: str
    started_at: datetime
    request: Request
    # None until the logs are landed, if the date is to be the newest session's.
    as_of: date | None
    window_days: int | None
    # The step that began last.
    step: str = "land"
    # It has found that what is published is up to date.
    idle: bool = False
    state: State = msgspec.field(default_factory=State)
    # The rest is for the table `runs`, and steers nothing.
    # What the results rest on, and why they differ from those that they replace.
    provenance: dict[str, str | int | float | bool | None] = {}
    change: str | None = None
    seconds: dict[str, float] = {}
    counts: dict[str, int] = {}


@dataclass
class Job:
    workspace: Workspace
    config: Config
    run: Run
    progress: Progress = no_progress
    # The build database's file stamp when this job last checked the tables, and their version then.
    checked: tuple[str, str] | None = None

    @cached_property
    def lake(self) -> Lake:
        lake = open_lake(self.workspace, self.config)
        lake.check_format()
        return lake

    def advancing(self, step: str) -> Callable[[int, int], None]:
        """Reports progress within a step. The total is one more, since work follows the last batch."""
        return lambda done, total: self.progress(step, done, total + 1)

    @property
    def folder(self) -> Path:
        return run_folder(self.workspace, self.run.run_id)

    @property
    def as_of(self) -> date:
        if self.run.as_of is None:
            raise NetliftError("This run has no date yet. Run its land step first.")
        return self.run.as_of


def open_job(
    workspace: Workspace,
    request: Request,
    paths: Sequence[Path | str] = (),
    as_of: date | None = None,
    window: WindowDays = None,
    progress: Progress = no_progress,
) -> Job:
    if as_of:
        refuse_future(as_of)
    config = load_config(workspace)
    workspace.create()
    now = utc_now()
    run = Run(
        run_id=f"{now:%Y%m%dT%H%M%S}-{secrets.token_hex(3)}",
        started_at=now,
        request=msgspec.structs.replace(request, paths=tuple(map(absolute, paths)), dated=as_of is not None),
        as_of=as_of,
        window_days=days_of(window, config),
    )
    return Job(workspace, config, run, progress)


def days_of(window: WindowDays, config: Config) -> int | None:
    """The window's length, or None for all history."""
    window = window or config.window
    return None if window == "all" else window


def refuse_future(day: date) -> None:
    # A future date would stay the newest, and hide every run until then.
    if day > utc_now().date():
        raise UsageError(f"{day} is in the future. Give a date up to {utc_now():%Y-%m-%d} (UTC).")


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
    except msgspec.DecodeError as error:
        raise NetliftError(
            f"Run {run_id} is damaged, or from another version of netlift. Start a new run."
        ) from error

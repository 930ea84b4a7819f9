"""Where a workspace keeps things."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from netlift.errors import NetliftError, UsageError

# Of the lake. It rises when an older netlift would misread or damage what a newer one writes.
FORMAT_VERSION = 2
# The mode of each new folder at the top of a workspace.
OWNER_ONLY = 0o700
LAUNCHES = "launches.csv"


@dataclass(frozen=True)
class Workspace:
    """A folder that holds settings, the lake, working files, the warehouse and reports."""

    root: Path
    # The folder under build/ of a scratch build. Empty for the main one.
    subfolder: str = ""

    @classmethod
    def locate(cls, home: Path | str | None = None) -> Self:
        """The named folder, else NETLIFT_HOME, else ./netlift-home. Nothing is created."""
        workspace = cls(Path(home or os.environ.get("NETLIFT_HOME") or "netlift-home").expanduser().resolve())
        if os.path.exists(workspace.root) and not os.access(workspace.root, os.X_OK):  # noqa: PTH110
            raise NetliftError(f"{workspace.root} is closed to this account. Ask its owner to share it.")
        # An analyst may read the warehouse, and not the lake.
        if os.access(stamp := workspace.lake / "format.json", os.R_OK):
            refuse_newer_format(stamp.read_bytes(), str(workspace.lake))
        return workspace

    def scratch(self) -> Self:
        """The same workspace with a second, temporary build database."""
        # Earlier releases may have left text in a folder of this name, which the next run must delete.
        return replace(self, subfolder="aside")

    def create(self) -> None:
        """What exists keeps its permissions, since its owner may have shared it."""
        try:
            for folder in (self.root, self.inbox, self.build):
                folder.mkdir(OWNER_ONLY, parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"Cannot use {self.root} as the workspace: {error.strerror}.") from error

    @property
    def settings(self) -> Path:
        return self.root / "netlift.yaml"

    @property
    def key(self) -> Path:
        return self.root / "pseudonym.key"

    @property
    def inbox(self) -> Path:
        return self.root / "inbox"

    @property
    def launches(self) -> Path:
        """The draws of `netlift launch`: a side table that every run reads."""
        return self.root / LAUNCHES

    @property
    def seeds(self) -> Path:
        """CSV files that override the dbt seeds of the same name."""
        return self.root / "seeds"

    @property
    def models(self) -> Path:
        """The workspace's own dbt models."""
        return self.root / "models"

    @property
    def lake(self) -> Path:
        return self.root / "lake"

    @property
    def build(self) -> Path:
        return self.root / "build" / self.subfolder

    @property
    def build_database(self) -> Path:
        return self.build / "build.duckdb"

    @property
    def definitions_build(self) -> Path:
        """Where the workspace's own metrics, scopes and models are derived from the marts."""
        return self.build / "definitions"

    @property
    def warehouse(self) -> Path:
        return self.root / "warehouse.duckdb"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def private(self) -> Path:
        """For pages and exports that quote sessions. Each erasure and expiry deletes it."""
        return self.root / "private"

    @property
    def dbt_copy(self) -> Path:
        """Where `netlift dbt` works. It holds the sessions' text."""
        return self.private / "dbt"

    @property
    def own_files(self) -> tuple[Path, ...]:
        """What netlift keeps here, and so never reads as a log."""
        kept = self.settings, self.key, self.seeds, self.lake, self.build, self.warehouse, self.reports
        return (*kept, self.models, self.private, self.root / "airflow", self.root / "expectations")


def refuse_newer_format(stamp: bytes, lake: str) -> None:
    """`stamp` is the content of a lake's format.json."""
    try:
        version = int(json.loads(stamp)["version"])
    except (ValueError, TypeError, KeyError):
        raise NetliftError(f"{lake}/format.json is damaged. Restore it from a backup.") from None
    if version > FORMAT_VERSION:
        raise NetliftError(
            f"The lake at {lake} has format version {version}, and this netlift reads up to "
            f"{FORMAT_VERSION}. Upgrade netlift."
        )


def bundled(name: str) -> Path:
    """`dags`, `dbt_project` or `expectations`: inside the wheel, or at the top of a checkout."""
    package = Path(__file__).resolve().parent
    in_wheel = package / "bundled" / name
    return in_wheel if in_wheel.is_dir() else package.parents[1] / name

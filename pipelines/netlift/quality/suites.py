"""Finding and reading suite files."""

from pathlib import Path
from typing import Any, Literal

import msgspec
import yaml

from netlift.workspace import Workspace, bundled

Stage = Literal["tables", "results"]
# A failed check of severity `warning` is shown and stored, and stops nothing.
Severity = Literal["error", "warning"]


class SuiteError(Exception):
    """A suite cannot be run. The message holds no value from the tables."""


class Expectation(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One expectation, in Great Expectations' own terms. Its description names the check."""

    type: str
    kwargs: dict[str, Any] = {}
    description: str | None = None
    # Without it, the suite's.
    severity: Severity | None = None

    @property
    def name(self) -> str:
        return self.description or f"{self.type} {self.kwargs.get('column', '')}".strip()


class Suite(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A query, and what must hold for its rows."""

    query: str
    expectations: tuple[Expectation, ...]
    description: str = ""
    severity: Severity = "error"


def find_suites(stage: Stage, workspace: Workspace) -> dict[str, Path]:
    """Suite files by name. A workspace's file replaces the bundled one of the same name."""
    found = {
        path.stem.lower(): path
        for folder in (bundled("expectations"), workspace.root / "expectations")
        for path in sorted((folder / stage).glob("[!.]*"))
        if path.suffix.lower() in {".yml", ".yaml", ".json"}
    }
    return dict(sorted(found.items()))


def read_suite(path: Path) -> Suite:
    try:
        suite = msgspec.convert(yaml.safe_load(path.read_bytes()) or {}, Suite)
    except (OSError, yaml.YAMLError, msgspec.ValidationError) as error:
        raise SuiteError(f"cannot read {path}: {' '.join(str(error).split())}") from error
    if not suite.expectations:
        # Great Expectations would pass it.
        raise SuiteError(f"{path} has no expectations; add one or delete the file")
    return suite

"""Runs the dbt project on the build database, in this process."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil
import yaml

from netlift.errors import NetliftError
from netlift.warehouse.build import MEMORY_BYTES, MEMORY_VARIABLE
from netlift.warehouse.seed_overrides import overridden_seeds
from netlift.workspace import Workspace, bundled

BUILD = ("build", "--resource-type", "seed", "--resource-type", "model")
_PROJECT_FILES = ("dbt_project.yml", "profiles.yml", "macros/**/*", "models/**/*", "seeds/*")


def rules_digest(workspace: Workspace) -> str:
    """A hash of the project, the seed overrides and the prices. Marts built under another are stale."""
    return _digest(project_files(workspace) | {"prices": version("genai-prices").encode()})


def transform(workspace: Workspace) -> None:
    """Brings the marts up to date for the sessions in the schema `landed`. Repeating it is harmless.

    No connection to the build database may be open.
    """
    run_dbt(workspace, BUILD)


def run_dbt(workspace: Workspace, command: Sequence[str]) -> list[str]:
    """Runs one dbt command on the workspace's copy of the project, and returns the nodes that it ran."""
    folder = workspace.build.resolve() / "dbt"
    variables = {
        "NETLIFT_BUILD_DATABASE": str(workspace.build_database.resolve()),
        "NETLIFT_THREADS": str(os.cpu_count() or 1),
        MEMORY_VARIABLE: os.environ.get(MEMORY_VARIABLE) or _needed_memory(workspace),
    }
    outcome = invoke(_copy_project(workspace, folder), command, variables)
    if not outcome.success:
        raise NetliftError(
            f"{_describe_failure(outcome)} See {folder / 'logs' / 'dbt.log'}."
        ) from outcome.exception
    return [result.node.name for result in outcome.result]


def invoke(project: Path, command: Sequence[str], variables: dict[str, str]) -> Any:
    """dbt's own result. It prints nothing, and logs to a folder beside the project."""
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager
    from dbt.cli.main import dbtRunner

    options = [
        *("--project-dir", str(project), "--profiles-dir", str(project)),
        *("--target-path", str(project / "target"), "--log-path", str(project.parent / "logs")),
        *("--log-level", "none", "--log-level-file", "info", "--no-use-colors"),
        *("--no-send-anonymous-usage-stats", "--no-version-check", "--no-write-json", "--partial-parse"),
    ]
    with _environment(variables):
        try:
            outcome = dbtRunner().invoke([*command, *options])
        finally:
            DuckDBConnectionManager.close_all_connections()
    if isinstance(outcome.exception, KeyboardInterrupt):
        raise outcome.exception
    return outcome


def run_command(
    project: Path, arguments: Sequence[str], *, capture: bool = False
) -> subprocess.CompletedProcess[str]:
    """Plain dbt, in a process of its own. Variables meant for other dbt projects are hidden from it."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DBT_")}
    environment |= {"DBT_PROFILES_DIR": str(project), "DBT_VERSION_CHECK": "false", "DO_NOT_TRACK": "1"}
    command = [sys.executable, "-c", "from dbt.cli.main import cli; cli(prog_name='dbt')", *arguments]
    return subprocess.run(
        command, cwd=project, env=environment, capture_output=capture, text=True, check=False
    )


def for_database(files: Mapping[str, bytes], database: Path) -> dict[str, bytes]:
    """The project, with a profile that no variable can point at another database."""
    profiles = yaml.safe_load(files["profiles.yml"])
    profiles["netlift"]["outputs"]["build"]["path"] = str(database)
    return {**files, "profiles.yml": yaml.safe_dump(profiles).encode()}


def write_project(project: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(content)


def _needed_memory(workspace: Workspace) -> str:
    """Half the build's size, since the joins that pair failures with repairs cannot spill everything."""
    size = workspace.build_database.stat().st_size if workspace.build_database.exists() else 0
    return f"{max(MEMORY_BYTES, min(size, psutil.virtual_memory().total) // 2)}B"


def project_files(workspace: Workspace) -> dict[str, bytes]:
    project = bundled("dbt_project")
    files = {
        path.relative_to(project).as_posix(): path.read_bytes()
        for pattern in _PROJECT_FILES
        for path in project.glob(pattern)
        if path.suffix in {".sql", ".py", ".yml", ".csv"}
    }
    for name, text in overridden_seeds(project / "seeds", workspace.seeds).items():
        files[f"seeds/{name}.csv"] = text.encode()
    return files


def _digest(files: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name, content in sorted(files.items()):
        digest.update(f"{name}\0{len(content)}\0".encode() + content)
    return digest.hexdigest()


def _copy_project(workspace: Workspace, folder: Path) -> Path:
    """The project with the workspace's seeds. An unchanged copy is kept, with dbt's parse of it."""
    files = project_files(workspace)
    project = folder / "project"
    # The stamp holds the path because dbt's saved parse does, and a workspace can be moved.
    stamp, wanted = folder / "stamp", os.fsencode(f"{_digest(files)} {project}")
    if not (project.is_dir() and stamp.is_file() and stamp.read_bytes() == wanted):
        stamp.unlink(missing_ok=True)
        shutil.rmtree(project, ignore_errors=True)
        write_project(project, files)
        stamp.write_bytes(wanted)
    return project


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    """Sets the profile's variables, and hides those meant for other dbt projects.

    DBT_FULL_REFRESH, for one, would replace all history with the sessions that changed.
    """
    saved = {
        name: value for name, value in os.environ.items() if name.startswith("DBT_") or name in variables
    }
    for name in saved:
        del os.environ[name]
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(saved)


def _describe_failure(outcome: Any) -> str:
    failed = [result for result in outcome.result or () if result.status in ("error", "fail")]
    if not failed:
        return f"dbt could not run: {_one_line(outcome.exception)}."
    return f"dbt failed at {', '.join(r.node.name for r in failed)}: {_one_line(failed[0].message)}."


def _one_line(message: object) -> str:
    return " ".join(str(message).split())[:400].rstrip(".")

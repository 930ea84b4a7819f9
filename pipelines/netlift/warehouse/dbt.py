"""Runs the dbt project on the build database."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import yaml

from netlift.errors import NetliftError
from netlift.warehouse import build, dbt_process
from netlift.warehouse.seed_overrides import overridden_seeds
from netlift.workspace import Workspace, bundled

BUILD = ("build", "--resource-type", "seed", "--resource-type", "model")
_PROJECT_FILES = ("dbt_project.yml", "profiles.yml", "macros/**/*", "models/**/*", "seeds/*")
# With a build database of this size, dbt's memory matters more than the seconds that it takes to load again.
_LARGE_BYTES = 500 * 10**6
_PARSE = "target/partial_parse.msgpack"


def rules_digest(workspace: Workspace) -> str:
    """A hash of the project, the seed overrides and the prices. Marts built under another are stale."""
    return _digest(project_files(workspace) | {"prices": version("genai-prices").encode()})


def prepare(workspace: Workspace) -> None:
    """Has dbt read the project in the background, ahead of `transform`."""
    dbt_process.submit(_copy_project(workspace), ["parse"], _variables(workspace))


def transform(workspace: Workspace, meanwhile: Callable[[], None] = lambda: None) -> None:
    """Brings the marts up to date for the sessions in the schema `landed`. Repeating it is harmless.

    No connection to the build database may be open.
    """
    run_dbt(workspace, BUILD, meanwhile)


def run_dbt(
    workspace: Workspace, command: Sequence[str], meanwhile: Callable[[], None] = lambda: None
) -> list[str]:
    """Runs one dbt command on the workspace's copy of the project, and returns the nodes that it ran."""
    project = _copy_project(workspace)
    outcome = dbt_process.invoke(project, command, _variables(workspace), meanwhile)
    if build.size(workspace) > _LARGE_BYTES:
        dbt_process.stop()
    if not outcome.success:
        raise NetliftError(f"{_describe_failure(outcome)} See {project.parent / 'logs' / 'dbt.log'}.")
    # A workspace's own seeds stay in it.
    if not any(workspace.seeds.glob("*")) and not (shared := _shared_parse(workspace)).exists():
        _share(project / _PARSE, shared)
    return [node.name for node in outcome.nodes]


def run_command(
    project: Path, arguments: Sequence[str], *, capture: bool = False
) -> subprocess.CompletedProcess[str]:
    """Plain dbt, in a process of its own. Variables meant for other dbt projects are hidden from it."""
    environment = dbt_process.environment()
    environment |= {"DBT_PROFILES_DIR": str(project), "DBT_VERSION_CHECK": "false", "DO_NOT_TRACK": "1"}
    command = [sys.executable, "-c", "from dbt.cli.main import cli; cli(prog_name='dbt')", *arguments]
    return subprocess.run(
        command, cwd=project, env=environment, capture_output=capture, text=True, check=False
    )


def for_database(files: Mapping[str, bytes], database: Path) -> dict[str, bytes]:
    """The project, with a profile that no variable can point at another database."""
    profiles = yaml.safe_load(files["profiles.yml"])
    output = profiles["netlift"]["outputs"]["build"]
    output["path"] = str(database)
    # A workspace's own models count on DuckDB to order their joins.
    del output["settings"]["disabled_optimizers"]
    return {**files, "profiles.yml": yaml.safe_dump(profiles).encode()}


def write_project(project: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(content)


def _variables(workspace: Workspace) -> dict[str, str]:
    """The profile's. When one changes, dbt parses the project again."""
    return {
        "NETLIFT_BUILD_DATABASE": f"../../{workspace.build_database.name}",
        # A first build more than doubles the database.
        build.MEMORY_VARIABLE: build.memory_limit(build.size(workspace) * 5 // 2),
    }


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


def _copy_project(workspace: Workspace) -> Path:
    """The project with the workspace's seeds. An unchanged copy is kept, with dbt's parse of it."""
    files = project_files(workspace)
    project, stamp = (workspace.build.resolve() / "dbt" / name for name in ("project", "stamp"))
    if not (project.is_dir() and stamp.is_file() and stamp.read_bytes() == _digest(files).encode()):
        stamp.unlink(missing_ok=True)
        shutil.rmtree(project, ignore_errors=True)
        write_project(project, files)
        with suppress(FileNotFoundError, PermissionError):
            write_project(project, {_PARSE: _shared_parse(workspace).read_bytes()})
        stamp.write_text(_digest(files))
    return project


def _shared_parse(workspace: Workspace) -> Path:
    """dbt takes seconds to parse the project, so the result is kept for new workspaces, as bytecode is."""
    settings = repr((version("dbt-core"), version("dbt-duckdb"), _variables(workspace))).encode()
    key = _digest(project_files(workspace) | {"settings": settings})
    return Path(__file__).with_name("__pycache__") / f"dbt-parse-{key[:16]}.msgpack"


def _share(parse: Path, shared: Path) -> None:
    # The installation may be read-only.
    with suppress(OSError):
        shared.parent.mkdir(exist_ok=True)
        for old in sorted(shared.parent.glob("dbt-parse-*"), key=lambda path: path.stat().st_mtime)[:-2]:
            old.unlink()
        shutil.copyfile(parse, shared.with_suffix(f".{os.getpid()}")).replace(shared)


def _describe_failure(outcome: dbt_process.Outcome) -> str:
    if not (failed := outcome.failed):
        return f"dbt could not run: {_one_line(outcome.error)}."
    return f"dbt failed at {', '.join(node.name for node in failed)}: {_one_line(failed[0].failure)}."


def _one_line(message: object) -> str:
    return " ".join(str(message).split())[:400].rstrip(".")

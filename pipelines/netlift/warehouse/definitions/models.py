"""The dbt models in a workspace's `models/` folder."""

import re
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

import duckdb
import yaml

from netlift.errors import UsageError
from netlift.lake.sql import quote
from netlift.warehouse import dbt, dbt_process
from netlift.warehouse.catalog import published_tables
from netlift.warehouse.definitions import sandbox
from netlift.warehouse.opening import identifier
from netlift.workspace import Workspace

# Where each model's rows and descriptions are put, whatever its materialization, alias or schema.
SCHEMA = "published"

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_SUFFIXES = (".sql", ".yml", ".yaml", ".md")
_PROJECT = {
    "name": "netlift",
    "profile": "netlift",
    "model-paths": ["models", "marts"],
    "models": {"netlift": {"+materialized": "table"}},
}


def read_model_files(workspace: Workspace) -> dict[str, str]:
    """The text of each file, by its path under `models/`."""
    files = {}
    for path in sorted(workspace.models.rglob("*")):
        relative, suffix = path.relative_to(workspace.models), path.suffix.lower()
        if not path.is_file() or any(part.startswith(".") for part in relative.parts):
            continue
        if suffix == ".py":
            raise UsageError(f"{path}: a workspace's models must be SQL.")
        if suffix in _SUFFIXES:
            try:
                files[relative.with_suffix(suffix).as_posix()] = path.read_text(encoding="utf-8-sig")
            except UnicodeDecodeError:
                raise UsageError(f"{path}: it is not UTF-8 text. Save it as UTF-8.") from None
    return files


def model_names(files: Collection[str]) -> dict[str, str]:
    """Each model's name, by its file."""
    return {file: PurePosixPath(file).stem for file in files if file.endswith(".sql")}


def check_model_names(workspace: Workspace, files: Collection[str], taken: Collection[str]) -> None:
    seen: dict[str, str] = {}
    for file, name in model_names(files).items():
        path = workspace.models / file
        if not _NAME.fullmatch(name):
            raise UsageError(f"{path}: a model's name may hold only letters, digits and _. Rename the file.")
        if name.lower() in taken:
            raise UsageError(f"{path}: netlift has a built-in table or model named {name}. Rename the file.")
        if (first := seen.setdefault(name.lower(), file)) != file:
            raise UsageError(f"{path}: {first} is a model of the same name. Rename one.")


def build_models(workspace: Workspace, files: Mapping[str, str], *, with_tests: bool) -> None:
    """Runs dbt in the sandbox. A stub stands for each of netlift's tables, so that `ref` finds its copy."""
    path = sandbox.database_path(workspace).resolve()
    output = {"type": "duckdb", "path": str(path), "threads": 1, "settings": {"TimeZone": "UTC"}}
    profile = {"target": "own", "outputs": {"own": {**output, "config_options": sandbox.restrictions()}}}
    project = {
        "dbt_project.yml": yaml.safe_dump(_PROJECT),
        "profiles.yml": yaml.safe_dump({"netlift": profile}),
        **{f"marts/{table.name}.sql": "select 1" for table in published_tables().values() if table.derived},
        **{f"models/{file}": _without_semicolon(file, text) for file, text in files.items()},
    }
    folder = path.parent / "project"
    dbt.write_project(folder, {name: text.encode() for name, text in project.items()})
    outcome = dbt_process.invoke(folder, ["build" if with_tests else "run", "--select", "path:models"], {})
    if not outcome.success:
        raise UsageError(_describe_failure(workspace, files, outcome))
    with sandbox.connect(path) as database:
        database.execute(f"create schema if not exists {SCHEMA}")
        for node in (node for node in outcome.nodes if node.kind == "model"):
            if node.has_hooks:
                file = workspace.root / node.file
                raise UsageError(f"{file}: a model may only read the tables. Remove its hook or header.")
            if node.relation:
                _keep(database, node)


def with_project(files: Mapping[str, bytes], own: Mapping[str, str]) -> dict[str, bytes]:
    """netlift's whole dbt project, with the workspace's models in it."""
    if not own:
        return dict(files)
    settings = yaml.safe_load(files["dbt_project.yml"])
    settings["models"]["netlift"]["own"] = {"+materialized": "table"}
    return {
        **files,
        "dbt_project.yml": yaml.safe_dump(settings).encode(),
        **{f"models/own/{file}": _without_semicolon(file, text).encode() for file, text in own.items()},
    }


def _without_semicolon(file: str, text: str) -> str:
    """dbt puts a model in brackets, where the semicolon that ends a pasted query is an error."""
    return text.rstrip().removesuffix(";") + "\n" if file.endswith(".sql") else text


def _keep(database: duckdb.DuckDBPyConnection, node: dbt_process.Node) -> None:
    table = f"{SCHEMA}.{identifier(node.name)}"
    description = " ".join(node.description.split()) or f"The workspace's {node.file}."
    database.execute(f"create table {table} as from {node.relation}")
    database.execute(f"comment on table {table} is {quote(description)}")
    described = {name.lower(): text for name, text in node.columns.items()}
    for column in database.sql(f"from {table}").columns:
        if text := " ".join(described.get(column.lower(), "").split()):
            database.execute(f"comment on column {table}.{identifier(column)} is {quote(text)}")
    database.execute(
        "insert into definitions (kind, name, definition) values ('model', ?, ?)", [node.name, node.code]
    )


def _describe_failure(workspace: Workspace, files: Collection[str], outcome: dbt_process.Outcome) -> str:
    for node in outcome.failed:
        message = re.sub(r"^\s*\w+ Error in \w+ \w+ \(.*?\)", "", str(node.failure))
        test = f"the test {node.name} failed: " if node.kind != "model" else ""
        return f"{workspace.root / node.file}: {test}{sandbox.cause(message)}."
    message = outcome.error
    named = [file for file in files if f"models/{file}" in message or f": {file}" in message]
    return f"{workspace.models / (named[0] if named else '')}: {sandbox.cause(message)}."

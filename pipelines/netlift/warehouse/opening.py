"""Reading the published warehouse, even while an analyst has it open for writing."""

import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import duckdb

from netlift.errors import DamageError, NetliftError
from netlift.lake.sql import quote
from netlift.workspace import Workspace

Opened = TypeVar("Opened")


def connect_warehouse(workspace: Workspace) -> duckdb.DuckDBPyConnection:
    settings: dict[str, str | bool | int | float | list[str]] = {"autoinstall_known_extensions": False}
    return _open(workspace, lambda path: duckdb.connect(path, read_only=True, config=settings))


def attach_warehouse(database: duckdb.DuckDBPyConnection, workspace: Workspace, name: str) -> None:
    _open(workspace, lambda path: database.execute(f"attach {quote(str(path))} as {name} (read_only)"))


def find_fault(workspace: Workspace) -> str | None:
    """Why the warehouse cannot be read, if it exists. DuckDB checks each block's checksum as it reads it."""
    if not workspace.warehouse.exists():
        return None
    try:
        with connect_warehouse(workspace) as database:
            tables = database.sql("select table_name from duckdb_tables() where schema_name = 'main'")
            for table in {"sessions", "leaderboard", *(name for (name,) in tables.fetchall())}:
                database.execute(f"select bit_xor(hash(columns(*))) from {identifier(table)}").fetchall()
    except (duckdb.Error, DamageError):
        return str(damaged(workspace))
    return None


def damaged(workspace: Workspace) -> DamageError:
    return DamageError(
        f"{workspace.warehouse} is damaged. Close any program that is writing to it, and run `netlift run`, "
        "which replaces it."
    )


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _open(workspace: Workspace, open_file: Callable[[Path], Opened]) -> Opened:
    try:
        return open_file(workspace.warehouse)
    except duckdb.Error:
        # A writer's lock keeps DuckDB from the file, and not from a copy, which lasts until it is closed.
        with TemporaryDirectory(prefix="netlift-") as folder:
            try:
                return open_file(shutil.copyfile(workspace.warehouse, Path(folder, workspace.warehouse.name)))
            except duckdb.Error as error:
                raise damaged(workspace) from error
            except PermissionError:
                raise NetliftError(
                    f"{workspace.warehouse} is closed to this account. Ask its owner to share it."
                ) from None

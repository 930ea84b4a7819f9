"""The private database that dbt builds in. All of it can be derived again from the lake."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

import duckdb
import msgspec

from netlift.workspace import Workspace

MEMORY_VARIABLE = "NETLIFT_MEMORY_LIMIT"
MEMORY_BYTES = 2 * 10**9


class BuildState(msgspec.Struct, frozen=True):
    # A digest of every rule and setting that the tables were derived by.
    rules: str
    # Changes whenever the tables do.
    version: str = ""
    # Sessions that ended before this count as idle.
    idle_before: datetime | None = None
    # Whether `landed` holds sessions that the marts do not have yet.
    has_work: bool = False


@contextmanager
def connect(workspace: Workspace, database: str | None = None) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection to the build database, or another, that spills to the workspace and stays offline."""
    settings: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "memory_limit": os.environ.get(MEMORY_VARIABLE) or f"{MEMORY_BYTES}B",
        # Compressing text costs more than all the queries on it. Only the published copy is worth it.
        "disabled_compression_methods": "fsst,dict_fsst,zstd" if database is None else "",
        "temp_directory": str(workspace.build / "spill"),
    }
    with duckdb.connect(database or str(workspace.build_database), config=settings) as connection:
        connection.execute("set timezone = 'UTC'; set enable_progress_bar = false")
        yield connection


def read_state(database: duckdb.DuckDBPyConnection, *, attached_as: str | None = None) -> BuildState | None:
    table = f"{attached_as}.state.build" if attached_as else "state.build"
    try:
        rows = database.execute(f"select state from {table}").fetchall()
    except duckdb.CatalogException:
        return None
    return msgspec.json.decode(rows[0][0], type=BuildState)


def write_state(database: duckdb.DuckDBPyConnection, state: BuildState) -> None:
    state = msgspec.structs.replace(state, version=uuid.uuid4().hex)
    database.execute("create schema if not exists state")
    database.execute(
        "create or replace table state.build as select ? as state", [msgspec.json.encode(state).decode()]
    )


def discard(workspace: Workspace) -> None:
    # Delete the write-ahead log first, or DuckDB would replay it into the next database.
    workspace.build_database.with_suffix(".duckdb.wal").unlink(missing_ok=True)
    workspace.build_database.unlink(missing_ok=True)


@contextmanager
def scratch(workspace: Workspace) -> Iterator[Workspace]:
    """The workspace with an empty, temporary build database. Only dbt's parse of the project is kept."""
    clear_scratch(workspace)
    workspace.scratch().build.mkdir(exist_ok=True)
    try:
        yield workspace.scratch()
    finally:
        clear_scratch(workspace)


def clear_scratch(workspace: Workspace) -> None:
    discard(workspace.scratch())
    for folder in ("lake", "spill"):
        shutil.rmtree(workspace.scratch().build / folder, ignore_errors=True)


def discard_if_stale(workspace: Workspace, rules: str) -> None:
    """Deletes the build database if it is damaged, or was built under other rules."""
    try:
        with connect(workspace) as database:
            state = read_state(database)
    except duckdb.IOException as error:
        if "lock" in str(error).lower():
            raise
        state = None
    if state is None or state.rules != rules:
        discard(workspace)

"""The private database that dbt builds in. All of it can be derived again from the lake."""

import logging
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

import duckdb
import msgspec
import psutil

from netlift.errors import NetliftError
from netlift.sql import load_sql
from netlift.warehouse.catalog import published_tables
from netlift.workspace import Workspace

log = logging.getLogger(__name__)

MEMORY_VARIABLE = "NETLIFT_MEMORY_LIMIT"
_MEMORY_STEP = 800 * 10**6


class BuildState(msgspec.Struct, frozen=True):
    # A digest of every rule and setting that the tables were derived by.
    rules: str
    # Changes whenever the tables do.
    version: str = ""
    # Sessions that ended before this count as idle.
    idle_before: datetime | None = None
    # Whether `landed` holds sessions that the marts do not have yet.
    has_work: bool = False
    # By mart: a digest of its rows, apart from those that dbt is about to replace. Format 1 had none.
    marts: dict[str, str] | None = None


def memory_limit(database_bytes: int) -> str:
    """About a tenth of the build database, since not every join can spill.

    DuckDB keeps the pages that it has seen until it reaches its limit, so the limit decides what it uses.
    It moves in steps, since dbt parses its project again whenever it does.
    """
    wanted = min(database_bytes // 10, psutil.virtual_memory().total // 2)
    return os.environ.get(MEMORY_VARIABLE) or f"{max(1, round(wanted / _MEMORY_STEP)) * _MEMORY_STEP}B"


def size(workspace: Workspace) -> int:
    return workspace.build_database.stat().st_size if workspace.build_database.exists() else 0


@contextmanager
def connect(
    workspace: Workspace, database: str | None = None, *, growth: int = 0
) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection to the build database, or another, that spills to the workspace and stays offline.

    `growth` is how many bytes it is about to add.
    """
    settings: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "memory_limit": memory_limit(size(workspace) + growth),
        "temp_directory": str(workspace.build / "spill"),
    }
    with duckdb.connect(database or str(workspace.build_database), config=settings) as connection:
        connection.execute("set timezone = 'UTC'; set enable_progress_bar = false")
        if database is None:
            # Compressing text costs more than all the queries on it. Only the published copy is worth it.
            # DuckDB ignores this setting in `config`.
            connection.execute("set disabled_compression_methods = 'fsst,dict_fsst,zstd'")
            # By default each thread holds five row groups of a table in memory before it writes them.
            connection.execute("set write_buffer_row_group_count = 1")
        yield connection


def read_state(database: duckdb.DuckDBPyConnection, *, attached_as: str | None = None) -> BuildState | None:
    table = f"{attached_as}.state.build" if attached_as else "state.build"
    try:
        rows = database.execute(f"select state from {table}").fetchall()
    except duckdb.CatalogException:
        return None
    return msgspec.json.decode(rows[0][0], type=BuildState)


def write_state(database: duckdb.DuckDBPyConnection, state: BuildState) -> BuildState:
    state = msgspec.structs.replace(state, version=uuid.uuid4().hex, marts=_digest_marts(database))
    database.execute("create schema if not exists state")
    database.execute(
        "create or replace table state.build as select ? as state", [msgspec.json.encode(state).decode()]
    )
    return state


def file_stamp(workspace: Workspace) -> str:
    """Changes whenever a program writes to the build database."""
    paths = sorted(workspace.build.glob(f"{workspace.build_database.name}*"))
    return repr([(status.st_size, status.st_mtime_ns) for status in (path.stat() for path in paths)])


def discard(workspace: Workspace) -> None:
    # Delete the write-ahead log first, or DuckDB would replay it into the next database.
    workspace.build_database.with_suffix(".duckdb.wal").unlink(missing_ok=True)
    workspace.build_database.unlink(missing_ok=True)
    shutil.rmtree(workspace.definitions_build, ignore_errors=True)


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
    """Deletes the build database if it is unsound, or was built under other rules."""
    if (state := sound_state(workspace)) and state.rules != rules:
        discard(workspace)


def sound_state(workspace: Workspace) -> BuildState | None:
    """The build database's state. If it is damaged, or its marts have lost or gained rows, it is deleted.

    Only changed sessions are derived, so a row that another program removed would otherwise stay missing.
    """
    if not workspace.build_database.exists():
        discard(workspace)
        return None
    try:
        with connect(workspace) as database:
            state = read_state(database)
            if (
                state
                and state.marts == _digest_marts(database)
                and (state.has_work or _is_complete(database))
            ):
                return state
        if state and state.marts is not None:
            log.warning("%s was changed outside netlift, and is built again.", workspace.build_database)
    except (duckdb.IOException, duckdb.SerializationException) as error:
        if "set lock" in str(error).lower():
            raise NetliftError(
                f"Another program has {workspace.build_database} open. Close it, and run again."
            ) from error
    discard(workspace)
    return None


def _tables(database: duckdb.DuckDBPyConnection, schema: str) -> set[str]:
    query = "select table_name from duckdb_tables() where schema_name = ? and not temporary"
    return {name for (name,) in database.execute(query, [schema]).fetchall()}


def _is_complete(database: duckdb.DuckDBPyConnection) -> bool:
    return {table.name for table in published_tables().values() if table.derived} <= _tables(database, "main")


def _digest_marts(database: duckdb.DuckDBPyConnection) -> dict[str, str]:
    """An empty mart is left out, like one that dbt has yet to create."""
    present = _tables(database, "main") if "changed_sessions" in _tables(database, "landed") else set()
    digests = {}
    for table in published_tables().values():
        if table.name in present and any(column.name == "session_id" for column in table.columns):
            query = load_sql(__package__, "digest_mart", table=table.name)
            rows, digest = database.execute(query).fetchall()[0]
            if rows:
                digests[table.name] = f"{rows}:{digest}"
    return digests

"""Publishing is atomic: warehouse.duckdb is written under another name, then renamed."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import polars as pl

from netlift.errors import NetliftError
from netlift.lake.sql import quote
from netlift.warehouse.build import connect
from netlift.warehouse.catalog import published_tables
from netlift.warehouse.definitions.overlay import built_models
from netlift.warehouse.opening import connect_warehouse, identifier
from netlift.workspace import Workspace

log = logging.getLogger(__name__)


def publish(snapshot: duckdb.DuckDBPyConnection, workspace: Workspace) -> None:
    with staged_warehouse(snapshot, workspace):
        comments = []
        for table in (*published_tables().values(), *built_models(snapshot)):
            target = f'staged.main."{table.name}"'
            snapshot.execute(f'create table {target} as from "{table.name}"')
            comments.append(f"comment on table {target} is {quote(table.description)}")
            comments += [
                f"comment on column {target}.{identifier(column.name)} is {quote(column.description)}"
                for column in table.columns
            ]
        snapshot.execute(";".join(["begin", *comments, "commit"]))


def replace_runs(workspace: Workspace, runs: pl.DataFrame) -> None:
    """Publishes the warehouse again, with no other change."""
    with connect(workspace, ":memory:") as database, staged_warehouse(database, workspace, copy=True):
        database.register("incoming", runs)
        database.execute("delete from staged.runs; insert into staged.runs by name from incoming")


@contextmanager
def staged_warehouse(
    snapshot: duckdb.DuckDBPyConnection, workspace: Workspace, *, copy: bool = False
) -> Iterator[None]:
    """Attaches a database, `staged`, empty or a copy, which becomes the warehouse if all goes well."""
    staged = workspace.build / "staged.duckdb"
    staged.with_suffix(".duckdb.wal").unlink(missing_ok=True)
    staged.unlink(missing_ok=True)
    if copy:
        shutil.copyfile(workspace.warehouse, staged)
    # DuckDB 1.x clients cannot open a file in the newer layout.
    snapshot.execute(f"attach {quote(str(staged))} as staged (storage_version 'v1.0.0')")
    yield
    snapshot.execute("checkpoint staged; detach staged")
    # A write-ahead log that an analyst's client left behind would make the new file unopenable.
    workspace.warehouse.with_suffix(".duckdb.wal").unlink(missing_ok=True)
    _inherit_access(staged, workspace.warehouse)
    staged.replace(workspace.warehouse)


def _inherit_access(new: Path, old: Path) -> None:
    """The first warehouse is its owner's alone. Each later one is shared as the one before it was."""
    new.chmod(0o600)
    if not old.exists():
        return
    status = old.stat()
    mode = status.st_mode & 0o777
    try:
        os.chown(new, -1, status.st_gid)
    except PermissionError:
        log.warning("%s is no longer shared with its group, since this account is not a member.", old)
        mode &= ~0o070
    new.chmod(mode)


def open_warehouse(workspace: Workspace) -> duckdb.DuckDBPyConnection:
    """The published tables, read-only."""
    if not workspace.warehouse.exists():
        raise NetliftError(f"There is no warehouse in {workspace.root} yet. Run `netlift run` first.")
    database = connect_warehouse(workspace)
    database.execute("set timezone = 'UTC'")
    _add_newer_columns(database)
    return database


def _add_newer_columns(database: duckdb.DuckDBPyConnection) -> None:
    """Until the next run, an earlier release's warehouse shows NULL in the columns that it lacks."""
    stored: dict[str, list[str]] = dict(
        database.execute("select table_name, list(column_name) from duckdb_columns() group by all").fetchall()
    )
    [(catalog,)] = database.execute("select current_database()").fetchall()
    for table in published_tables().values():
        lacking = [column for column in table.columns if column.name not in stored.get(table.name, ())]
        if lacking and table.name in stored:
            nulls = ", ".join(f'null::{column.data_type} as "{column.name}"' for column in lacking)
            database.execute(
                f'create temp view "{table.name}" as select *, {nulls} from "{catalog}".main."{table.name}"'
            )

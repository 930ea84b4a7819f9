"""Publishing is atomic: warehouse.duckdb is written under another name, then renamed."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from netlift.errors import NetliftError
from netlift.lake.sql import quote
from netlift.warehouse.catalog import published_tables
from netlift.workspace import Workspace


def publish(snapshot: duckdb.DuckDBPyConnection, workspace: Workspace) -> None:
    with staged_warehouse(snapshot, workspace):
        comments = []
        for table in published_tables().values():
            target = f'staged.main."{table.name}"'
            snapshot.execute(f'create table {target} as from "{table.name}"')
            comments.append(f"comment on table {target} is {quote(table.description)}")
            comments += [
                f'comment on column {target}."{column.name}" is {quote(column.description)}'
                for column in table.columns
            ]
        snapshot.execute(";".join(["begin", *comments, "commit"]))


@contextmanager
def staged_warehouse(snapshot: duckdb.DuckDBPyConnection, workspace: Workspace) -> Iterator[None]:
    """Attaches an empty database, `staged`, which becomes the warehouse if all goes well."""
    staged = workspace.build / "staged.duckdb"
    staged.with_suffix(".duckdb.wal").unlink(missing_ok=True)
    staged.unlink(missing_ok=True)
    # DuckDB 1.x clients cannot open a file in the newer layout.
    snapshot.execute(f"attach {quote(str(staged))} as staged (storage_version 'v1.0.0')")
    yield
    snapshot.execute("checkpoint staged; detach staged")
    # A write-ahead log that an analyst's client left behind would make the new file unopenable.
    workspace.warehouse.with_suffix(".duckdb.wal").unlink(missing_ok=True)
    staged.replace(workspace.warehouse)


def open_warehouse(workspace: Workspace) -> duckdb.DuckDBPyConnection:
    """The published tables, read-only."""
    if not workspace.warehouse.exists():
        raise NetliftError(f"There is no warehouse in {workspace.root} yet. Run `netlift run` first.")
    database = duckdb.connect(
        workspace.warehouse, read_only=True, config={"autoinstall_known_extensions": False}
    )
    database.execute("set timezone = 'UTC'")
    return database

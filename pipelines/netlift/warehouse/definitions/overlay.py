"""Adding a workspace's own tables and rows to a snapshot."""

import duckdb

from netlift.lake.sql import quote
from netlift.sql import load_sql
from netlift.warehouse.catalog import Column, Table, read_definitions
from netlift.warehouse.definitions import models, sandbox
from netlift.warehouse.opening import identifier
from netlift.workspace import Workspace

# netlift writes these, but from the marts, and they are not kept in the lake.
TABLES = ("definitions", "session_scopes")


def read_stamp(workspace: Workspace) -> str | None:
    """What the own tables were derived from. None if there are none, or they are unfinished."""
    path = workspace.definitions_build / "stamp"
    return path.read_text() if path.exists() and sandbox.database_path(workspace).exists() else None


def write_stamp(workspace: Workspace, stamp: str) -> None:
    (workspace.definitions_build / "stamp").write_text(stamp)


def add_rows(snapshot: duckdb.DuckDBPyConnection, workspace: Workspace) -> None:
    """Attaches the own tables as `own`, and copies their metrics, signal types and scopes to the snapshot."""
    snapshot.execute(f"attach {quote(str(sandbox.database_path(workspace)))} as own (read_only)")
    snapshot.execute(load_sql(__package__, "add_own_rows"))


def add_models(snapshot: duckdb.DuckDBPyConnection) -> None:
    for table in built_models(snapshot):
        name = identifier(table.name)
        snapshot.execute(f"create or replace temp view {name} as from own.{models.SCHEMA}.{name}")


def built_models(snapshot: duckdb.DuckDBPyConnection, listed_in: str = "definitions") -> list[Table]:
    """The workspace's models, as a snapshot has them."""
    return _describe(snapshot, "own", models.SCHEMA, listed_in)


def published_models(warehouse: duckdb.DuckDBPyConnection) -> list[Table]:
    return _describe(warehouse, None, "main", "definitions")


def describe_empty(snapshot: duckdb.DuckDBPyConnection) -> list[str]:
    """No error, since the sessions or their values may be yet to come."""
    found = []
    for kind, rows, lack in (
        ("scope", "session_scopes where scope = ?", "matches no session, so it has no leaderboard"),
        (
            "metric",
            "session_metrics where metric = ? and value is not null",
            "has no value, so it counts nowhere",
        ),
    ):
        for (name,) in read_definitions(snapshot, kind):
            if not snapshot.execute(f"select 1 from {rows} limit 1", [name]).fetchall():
                found.append(f"The {kind} {name} {lack}.")
    return found


def _describe(
    database: duckdb.DuckDBPyConnection, catalog: str | None, schema: str, listed_in: str
) -> list[Table]:
    if not (names := read_definitions(database, "model", table=listed_in)):
        return []
    place = {"catalog": catalog, "schema_name": schema, "table_names": [name for (name,) in names]}
    return [
        Table(name, description, tuple(Column(*column) for column in columns), derived=True)
        for name, description, columns in database.execute(
            load_sql(__package__, "model_columns"), place
        ).fetchall()
    ]

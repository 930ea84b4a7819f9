"""Deleting sessions and users from the warehouse and the build database, without a run and its gates.

Deleted rows would linger in a file's free blocks, so the other rows are copied to a new file.
"""

import logging
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import duckdb
import polars as pl

from netlift.errors import DamageError
from netlift.lake.removal import Changes
from netlift.lake.sql import quote
from netlift.sql import load_sql
from netlift.warehouse import build
from netlift.warehouse.catalog import read_definitions
from netlift.warehouse.opening import attach_warehouse, identifier
from netlift.warehouse.publish import staged_warehouse
from netlift.workspace import Workspace

log = logging.getLogger(__name__)

# Says which of some session ids and user keys belong to a set.
IsMember = Callable[[pl.Series], pl.Series]

_ID_COLUMNS = ("session_id", "user_key", "unit_key")
_NESTED = re.compile(r"^(STRUCT|MAP|UNION|JSON|VARIANT)|]$")
_BATCH_ROWS = 100_000


@dataclass(frozen=True)
class _Table:
    schema: str
    name: str
    comment: str | None
    # Each has a `name`, a `type` and a `comment`.
    columns: list[dict[str, str]]

    def at(self, database: str) -> str:
        return f"{database}.{identifier(self.schema)}.{identifier(self.name)}"

    def texts(self, names: Collection[str]) -> list[str]:
        """Those of the names that are columns of text."""
        return [
            each["name"]
            for each in self.columns
            if each["name"] in names and each["type"] in ("VARCHAR", "JSON")
        ]

    @property
    def is_own_kept(self) -> str:
        """For a workspace's model, where any column may hold an id, and a row may quote several sessions.

        A table whose rows cannot be told apart is empty until the next run builds it again.
        """
        ids = self.texts(("session_id", "user_key"))
        if not ids or any(_NESTED.search(each["type"]) for each in self.columns):
            return "false"
        texts = self.texts([each["name"] for each in self.columns])
        tests = [f"({identifier(name)} in (from gone)) is not true" for name in texts]
        if ids == ["user_key"]:
            theirs = "select user_key from source.sessions where session_id in (from gone)"
            tests.append(f"(user_key in ({theirs})) is not true")
        return " and ".join([*tests, f"{ids[0]} is not null"])

    @property
    def is_kept(self) -> str:
        return " and ".join(
            ["true", *(f"({name} in (from gone)) is not true" for name in self.texts(_ID_COLUMNS))]
        )


def erase_published(
    workspace: Workspace, is_gone: IsMember, columns: Collection[str] = (), changes: Changes | None = None
) -> None:
    """Drops the rows of some sessions and users from the warehouse, and changes values in the others."""
    if not workspace.warehouse.exists():
        return
    try:
        with build.connect(workspace, ":memory:") as database:
            attach_warehouse(database, workspace, "source")
            # Any other table is an analyst's, and may quote rows that nothing can tell apart.
            tables = [table for table in _tables(database) if table.comment or table.texts(_ID_COLUMNS)]
            if not _find_gone(database, tables, is_gone) and not changes:
                return
            own = {name for (name,) in read_definitions(database, "model", table="source.definitions")}
            with staged_warehouse(database, workspace):
                for table in tables:
                    kept = table.is_own_kept if table.name in own else table.is_kept
                    _copy(database, table, kept, table.texts(columns), changes)
                database.execute("detach source")
    except (DamageError, duckdb.IOException, duckdb.SerializationException):
        workspace.warehouse.with_suffix(".duckdb.wal").unlink(missing_ok=True)
        workspace.warehouse.unlink()
        log.warning(
            "%s could not be rewritten, and was deleted. `netlift run` replaces it.", workspace.warehouse
        )


def erase_built(workspace: Workspace, is_gone: IsMember) -> None:
    """Deleting the build database would do, but then every expiry would derive all sessions again."""
    state = build.sound_state(workspace)
    if state is None or state.has_work:
        build.discard(workspace)
        return
    staged = workspace.build / "staged.duckdb"
    for path in workspace.build.glob("staged.duckdb*"):
        path.unlink()
    with build.connect(workspace, ":memory:") as database:
        database.execute(f"attach {quote(str(workspace.build_database))} as source (read_only)")
        database.execute(f"attach {quote(str(staged))} as staged")
        # dbt makes its other layers anew.
        tables = [table for table in _tables(database) if table.schema in ("main", "landed", "state")]
        _find_gone(database, tables, is_gone)
        for table in tables:
            # The label step learns from `state` which sessions went, and what they shared with others.
            _copy(database, table, "true" if table.schema == "state" else table.is_kept)
        database.execute("checkpoint staged; detach staged; detach source")
    build.discard(workspace)
    staged.replace(workspace.build_database)
    with build.connect(workspace) as database:
        build.write_state(database, state)


def _tables(database: duckdb.DuckDBPyConnection) -> list[_Table]:
    return [_Table(*row) for row in database.execute(load_sql(__package__, "source_tables")).fetchall()]


def _find_gone(database: duckdb.DuckDBPyConnection, tables: Collection[_Table], is_gone: IsMember) -> int:
    """Fills `gone` with the ids whose rows go, and counts them."""
    selects = [
        f"select {name} from {table.at('source')}" for table in tables for name in table.texts(_ID_COLUMNS)
    ]
    ids = database.sql(" union ".join(["select null::varchar as id", *selects])).pl()["id"].drop_nulls()
    database.register("named", (gone := ids.filter(is_gone(ids))).to_frame())
    # The lake may have lost a user's session since it was published.
    theirs = [
        f"select session_id from {table.at('source')} where user_key in (from named)"
        for table in tables
        if len(table.texts(("session_id", "user_key"))) == 2
    ]
    database.register("gone", database.sql(" union ".join(["from named", *theirs])).pl().drop_nulls())
    return len(gone)


def _copy(
    database: duckdb.DuckDBPyConnection,
    table: _Table,
    condition: str,
    columns: Collection[str] = (),
    changes: Changes | None = None,
) -> None:
    rows, target = f"from {table.at('source')} where {condition}", table.at("staged")
    selected = {each["name"]: identifier(each["name"]) for each in table.columns}
    for column in columns:
        found: dict[str, str] = {}
        for batch in database.sql(f"select {column}::varchar as {column} {rows}").to_arrow_reader(
            _BATCH_ROWS
        ):
            found |= changes(table.name, pl.DataFrame(batch)[column].drop_nulls().unique()) if changes else {}
        if found:
            database.register(
                f"new_{column}", pl.DataFrame({"was": list(found), "now": list(found.values())})
            )
            selected[column] = (
                f"coalesce((select now from new_{column} where was = {column}::varchar), {column}::varchar)"
            )
    declared = ", ".join(f"{identifier(each['name'])} {each['type']}" for each in table.columns)
    statements = [
        f"create schema if not exists staged.{identifier(table.schema)}",
        f"create table {target} ({declared})",
        f"insert into {target} select {', '.join(selected.values())} {rows}",
        *([f"comment on table {target} is {quote(table.comment)}"] if table.comment else []),
        *(
            f"comment on column {target}.{identifier(each['name'])} is {quote(each['comment'])}"
            for each in table.columns
            if each["comment"]
        ),
    ]
    database.execute(";".join(["begin", *statements, "commit"]))

"""Deleting sessions and users from the published warehouse, without a run and its gates."""

from collections.abc import Callable

import polars as pl

from netlift.lake.sql import quote
from netlift.sql import load_sql
from netlift.warehouse.build import connect
from netlift.warehouse.publish import staged_warehouse
from netlift.workspace import Workspace

# Says which of some ids belong to a set.
IsMember = Callable[[pl.Series], pl.Series]


def erase_rows(workspace: Workspace, refused: IsMember, erased: IsMember) -> None:
    """Copies the other rows to a new file, since deleted ones would linger in the old file's free blocks."""
    if not workspace.warehouse.exists():
        return
    with connect(workspace, ":memory:") as database:
        database.execute(f"attach {quote(str(workspace.warehouse))} as published (read_only)")
        sessions, users = database.sql(load_sql(__package__, "published_ids")).pl()
        is_erased = erased(users)
        gone = pl.concat([sessions.filter(refused(sessions) | is_erased), users.filter(is_erased)])
        if gone.is_empty():
            return
        database.register("gone", gone.to_frame("id"))
        with staged_warehouse(database, workspace):
            database.execute("copy from database published to staged (schema)")
            for table, columns in database.execute(load_sql(__package__, "id_columns")).fetchall():
                tests = "".join(f" and ({name} in (from gone)) is not true" for name in columns or ())
                database.execute(f'insert into staged."{table}" from published."{table}" where true {tests}')
            database.execute("detach published")

"""The tables as they would be published, for the gates, the estimates and the report to read."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import duckdb
import polars as pl

from netlift.lake.sql import quote
from netlift.warehouse.build import connect
from netlift.warehouse.catalog import published_tables
from netlift.warehouse.definitions import overlay
from netlift.warehouse.opening import attach_warehouse
from netlift.warehouse.withholding import withhold_metrics
from netlift.workspace import Workspace


@contextmanager
def open_snapshot(
    workspace: Workspace, frames: Mapping[str, pl.DataFrame], *, published: bool = False
) -> Iterator[duckdb.DuckDBPyConnection]:
    """Views of what dbt built, or of its published copy. The other tables hold `frames`, or are empty."""
    with connect(workspace, ":memory:") as database:
        if published:
            attach_warehouse(database, workspace, "build")
        else:
            database.execute(f"attach {quote(str(workspace.build_database))} as build (read_only)")
        # The warehouse of an earlier release may lack a table, which is then empty.
        built = {name for (name,) in database.execute("show tables from build.main").fetchall()}
        for table in published_tables().values():
            is_kept = table.derived or (published and table.name in overlay.TABLES)
            if is_kept and (table.name in built or not published):
                database.execute(f'create view "{table.name}" as from build.main."{table.name}"')
            else:
                columns = ", ".join(f'"{column.name}" {column.data_type}' for column in table.columns)
                database.execute(f'create table "{table.name}" ({columns})')
        if not published:
            withhold_metrics(database)
            if overlay.read_stamp(workspace):
                overlay.add_rows(database, workspace)
                overlay.add_models(database)
        for name, frame in frames.items():
            # Results that an earlier release stored may lack a column, which is then NULL.
            known = [
                column.name for column in published_tables()[name].columns if column.name in frame.columns
            ]
            if frame.height:
                database.register("incoming", frame.select(known))
                database.execute(f'insert into "{name}" by name from incoming')
                database.unregister("incoming")
        yield database

"""The lake's tables as DuckDB views."""

from collections.abc import Sequence

import duckdb
import polars as pl

from netlift.lake.store import Lake, Part
from netlift.sql import load_sql


def create_view(
    database: duckdb.DuckDBPyConnection, name: str, lake: Lake, parts: Sequence[Part], schema: pl.Schema
) -> None:
    """A temporary view of some parts, with every column of `schema`, and `part`: each row's file."""
    database.register(f"{name}_columns", pl.DataFrame(schema={**schema, "part": pl.String}))
    query = f"select * from {name}_columns"
    if parts:
        if lake.is_remote and not database.filesystem_is_registered("s3"):
            database.register_filesystem(lake.fs)
        files = ", ".join(quote(url) for url in lake.urls(parts))
        query += " union all by name " + load_sql(
            __package__, "read_parts", files=files, start=len(lake.url) + 2
        )
    database.execute(f"create or replace temp view {name} as {query}")


def quote(text: str) -> str:
    """An SQL string, for the statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"

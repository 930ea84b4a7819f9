"""Searching all that a workspace has on disk, compressed or not."""

import duckdb
import polars as pl


def _content(path):
    content = path.read_bytes() + path.name.encode()
    if path.suffix == ".parquet":
        content += pl.read_parquet(path).write_ndjson().encode()
    if path.suffix == ".duckdb":
        with duckdb.connect(path, read_only=True) as database:
            for schema, table in database.sql(
                "select schema_name, table_name from duckdb_tables()"
            ).fetchall():
                content += repr(database.sql(f'from {schema}."{table}"').fetchall()).encode()
    return content


def holders(workspace, *words):
    """The top folders and files of a workspace that hold any of the words."""
    return {
        path.relative_to(workspace.root).parts[0]
        for path in workspace.root.rglob("*")
        if path.is_file() and (content := _content(path)) and any(word.encode() in content for word in words)
    }

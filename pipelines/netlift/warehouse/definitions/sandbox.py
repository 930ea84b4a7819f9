"""The database in which a workspace's own SQL runs."""

import os
import re
from pathlib import Path

import duckdb

from netlift.warehouse.build import MEMORY_VARIABLE
from netlift.workspace import Workspace


def database_path(workspace: Workspace) -> Path:
    return workspace.definitions_build / "own.duckdb"


def restrictions() -> dict[str, str | bool | int | float | list[str]]:
    """No query can lift these."""
    return {
        "enable_external_access": False,
        "autoinstall_known_extensions": False,
        "memory_limit": os.environ.get(MEMORY_VARIABLE) or "2GB",
    }


def connect(path: Path | str = ":memory:") -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(path, config=restrictions())
    connection.execute("set timezone = 'UTC'; set enable_progress_bar = false")
    return connection


def mentions(sql: str, name: str) -> bool:
    """Whether the SQL may refer to a table or a column. It errs towards yes, and works on Jinja too."""
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", sql, re.IGNORECASE))


def cause(error: object) -> str:
    """DuckDB's or dbt's message on one line, without the query that it quotes."""
    text = re.split(r"\n\s*(?:LINE \d+:|compiled code at)", str(error))[0]
    text = " ".join(text.split())
    if "disabled by configuration" in text or "disabled through configuration" in text:
        return "it may only read the tables, and no file or address"
    return text[:300].rstrip(".")

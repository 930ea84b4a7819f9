"""Every published table with its columns and comments, read from the dbt project's YAML."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import yaml

from netlift.workspace import bundled


@dataclass(frozen=True)
class Column:
    name: str
    data_type: str | None
    description: str


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    columns: tuple[Column, ...]
    # dbt builds it. Otherwise netlift writes it, and dbt knows it as a source.
    derived: bool


@cache
def published_tables() -> dict[str, Table]:
    project = bundled("dbt_project")
    tables = []
    for folder, kind in (("models/marts", "models"), ("seeds", "seeds")):
        tables += [_table(entry, derived=True) for entry in _entries(project / folder, kind)]
    for source in _entries(project / "models/sources", "sources"):
        if source["name"] == "netlift":
            tables += [_table(entry, derived=False) for entry in source["tables"]]
    return {table.name: table for table in tables}


def read_definitions(
    database: duckdb.DuckDBPyConnection, kind: str, columns: str = "", table: str = "definitions"
) -> list[tuple[Any, ...]]:
    """The name and some columns of each own definition. An earlier release's warehouse has no such table."""
    try:
        query = f"select name, {columns} from {table} where kind = ? order by name"
        return database.execute(query, [kind]).fetchall()
    except duckdb.CatalogException:
        return []


def _entries(folder: Path, kind: str) -> list[dict[str, Any]]:
    documents = (yaml.load(path.read_bytes(), yaml.CSafeLoader) for path in sorted(folder.rglob("*.yml")))
    return [entry for document in documents for entry in document.get(kind, ())]


def _table(entry: dict[str, Any], *, derived: bool) -> Table:
    columns = tuple(
        Column(column["name"], column.get("data_type"), " ".join(column["description"].split()))
        for column in entry["columns"]
    )
    return Table(entry["name"], " ".join(entry["description"].split()), columns, derived)

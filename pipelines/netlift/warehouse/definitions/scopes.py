"""A workspace's own scopes. Each may rest only on what was known before the model acted."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import duckdb

from netlift.errors import UsageError
from netlift.warehouse.catalog import published_tables
from netlift.warehouse.definitions import sandbox
from netlift.warehouse.scopes import MODEL_COLUMNS

# A new column of `sessions` is refused until it is listed here.
KNOWN_BEFORE = (
    "session_id", "session_date", "started_at", "week", "source", "source_format", "harness_version",
    "population", "task_id", "user_key", "project", "components", "features", "task_type", "task_category",
    "task_kind", "complexity", "complexity_score", "split_phase", "stratum", *MODEL_COLUMNS,
)  # fmt: skip
_UNREPEATABLE = frozenset((
    "random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", "now", "today", "current_date",
    "current_timestamp", "get_current_timestamp", "localtimestamp", "current_localtimestamp",
))  # fmt: skip
_ADVICE = "Use what is known before the model acts, such as project, task_kind, complexity or features"


def check_scopes(scopes: Mapping[str, str]) -> None:
    """Tries each condition on an empty table."""
    columns = ", ".join(f'"{c.name}" {c.data_type}' for c in published_tables()["sessions"].columns)
    with sandbox.connect() as database:
        database.execute(f"create table sessions ({columns})")
        database.execute("create table session_scopes (session_id varchar, scope varchar)")
        add_scopes(database, scopes)


def add_scopes(database: duckdb.DuckDBPyConnection, scopes: Mapping[str, str]) -> None:
    """Fills `session_scopes`. A condition is given only the allowed columns, however it names them."""
    known = f"(select {', '.join(KNOWN_BEFORE)} from sessions) as sessions"
    for name, condition in scopes.items():
        try:
            _check_syntax(database, condition)
            if database.sql(f"select (\n{condition}\n) from {known}").types != ["BOOLEAN"]:
                raise UsageError("it must be true or false for each session, like complexity = 'high'")
            chosen = f"select session_id, $scope from {known} where (\n{condition}\n)"
            database.execute(f"insert into session_scopes {chosen}", {"scope": name})
        except (UsageError, duckdb.Error) as error:
            raise UsageError(f"scopes.{name}: {sandbox.cause(error)}.") from None


def _check_syntax(database: duckdb.DuckDBPyConnection, condition: str) -> None:
    later = {column.name for column in published_tables()["sessions"].columns} - set(KNOWN_BEFORE)
    # Text that parses both bare and in brackets cannot close the brackets that it is put in.
    database.extract_statements(f"select {condition}")
    ((tree,),) = database.execute("select json_serialize_sql(?)", [f"select (\n{condition}\n)"]).fetchall()
    if (parsed := json.loads(tree))["error"]:
        raise UsageError(f"it must be one condition on `sessions`: {parsed['error_message']}")
    for node in _nodes(parsed):
        if node.get("class") == "SUBQUERY":
            raise UsageError(
                f"a subquery can depend on what the model did, which would bias the comparison. {_ADVICE}"
            )
        for word in map(str.lower, node.get("column_names") or [node.get("function_name") or ""]):
            if word in later:
                raise UsageError(
                    f"{word} depends on what the model did, which would bias the comparison. {_ADVICE}"
                )
            if word in _UNREPEATABLE:
                raise UsageError(f"{word} would choose other sessions each time that a date is run")


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    waiting = [tree]
    while waiting:
        if isinstance(node := waiting.pop(), dict):
            yield node
            waiting += node.values()
        elif isinstance(node, list):
            waiting += node

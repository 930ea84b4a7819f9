"""Deriving a workspace's own metrics, scopes and models from a snapshot of the marts."""

import hashlib
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import duckdb
import msgspec

from netlift.config import Config
from netlift.errors import UsageError
from netlift.lake import Lake
from netlift.lake.sql import create_view, quote
from netlift.lake.tables import SIDE_ROWS
from netlift.sql import load_sql
from netlift.warehouse.catalog import published_tables
from netlift.warehouse.definitions import metrics, models, sandbox
from netlift.warehouse.definitions.checks import check_definitions, in_settings
from netlift.warehouse.definitions.scopes import add_scopes
from netlift.workspace import Workspace

_ALWAYS_COPIED = ("sessions", "metrics", "signal_types")


@dataclass(frozen=True)
class Definitions:
    config: Config
    # By path under `models/`.
    files: Mapping[str, str]

    @classmethod
    def read(cls, workspace: Workspace, config: Config) -> Self:
        return cls(config, models.read_model_files(workspace))

    def __bool__(self) -> bool:
        config = self.config
        return bool(config.metrics or config.signals or config.scopes or models.model_names(self.files))

    def digest(self) -> str:
        parts = (self.config.metrics, self.config.signals, self.config.scopes, self.files)
        return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:16]

    def derive(
        self, snapshot: duckdb.DuckDBPyConnection, workspace: Workspace, lake: Lake, *, whole: bool = True
    ) -> None:
        """Writes the workspace's database of own tables. Unless `whole`, only what an estimate reads."""
        config = self.config
        check_definitions(workspace, config)
        with in_settings(workspace):
            before, after = metrics.order_metrics(config.metrics, models.model_names(self.files).values())
        files = self.files if after or (whole and models.model_names(self.files)) else {}
        discard(workspace)
        workspace.definitions_build.mkdir()
        queries = [*files.values(), *(metric.sql or "" for metric in config.metrics.values())]
        self._copy_inputs(snapshot, workspace, lake, "\n".join(queries))
        with in_settings(workspace), sandbox.connect(sandbox.database_path(workspace)) as database:
            self._require_columns(database, lake)
            metrics.add_signal_types(database, config.signals)
            add_scopes(database, config.scopes)
            for scope in config.scopes.items():
                database.execute(
                    "insert into definitions (kind, name, definition) values ('scope', ?, ?)", scope
                )
            for name in before:
                metrics.add_metric(database, name, config.metrics[name])
        if files:
            models.build_models(workspace, files, with_tests=whole)
        with in_settings(workspace), sandbox.connect(sandbox.database_path(workspace)) as database:
            for name in after:
                metrics.add_metric(database, name, config.metrics[name])

    def _copy_inputs(
        self, snapshot: duckdb.DuckDBPyConnection, workspace: Workspace, lake: Lake, sql: str
    ) -> None:
        # The snapshot withholds the signals that this table lists.
        snapshot.execute("truncate definitions; truncate session_scopes")
        metrics.define_signals(snapshot, self.config.signals)
        snapshot.execute(
            f"detach database if exists own; attach {quote(str(sandbox.database_path(workspace)))} as own"
        )
        for name in ("definitions", "session_scopes"):
            snapshot.execute(f"create table own.main.{name} as from {name}")
        for table in published_tables().values():
            if table.derived:
                # Only the marts of sessions are rewound, and the snapshot's dictionary may have own rows.
                is_mart = any(column.name == "session_id" for column in table.columns)
                source = table.name if is_mart else f"build.main.{table.name}"
                is_read = table.name in _ALWAYS_COPIED or sandbox.mentions(sql, table.name)
                if is_read or table.name == "session_metrics":
                    snapshot.execute(f"create table own.main.{table.name} as from {source} where {is_read}")
        create_view(snapshot, "side_rows", lake, lake.parts("side_rows"), SIDE_ROWS)
        snapshot.execute(load_sql(__package__, "recorded_metrics"))
        snapshot.execute("detach own")

    def _require_columns(self, database: duckdb.DuckDBPyConnection, lake: Lake) -> None:
        """A table whose file has yet to come, or has no rows, may be the one with the column."""
        tables = sum(table.kind == "metrics" for table in self.config.side_tables)
        found = {
            name for (name,) in database.execute("select distinct metric from recorded_metrics").fetchall()
        }
        missing = [
            name for name, metric in self.config.metrics.items() if not metric.sql and name not in found
        ]
        if missing:
            rows = lake.read(lake.parts("side_rows"), SIDE_ROWS).drop_nulls("metrics")
            if rows["file"].n_unique() >= tables:
                raise UsageError(
                    f"metrics.{missing[0]}: it needs `sql`, or its column in a side table of metrics."
                )


def discard(workspace: Workspace) -> None:
    shutil.rmtree(workspace.definitions_build, ignore_errors=True)

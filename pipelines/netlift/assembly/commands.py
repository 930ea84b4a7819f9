"""Describing the assembled sessions' shell commands, each distinct one once."""

from collections.abc import Iterator

import duckdb
import joblib
import msgspec
import polars as pl

from netlift.labeling.shell.facts import Facts, describe
from netlift.workers import parallel

# Raise it whenever `labeling.shell` would describe a command differently, so that the tables are rebuilt.
VERSION = "7"

_BATCH_ROWS, _ROUND_ROWS = 20_000, 500_000
_SCHEMA = pl.Schema(
    {field.name: pl.Boolean if field.type is bool else pl.String for field in msgspec.structs.fields(Facts)}
)


def describe_commands(database: duckdb.DuckDBPyConnection) -> None:
    """Fills `landed.commands`."""
    database.execute(
        "create or replace temp table distinct_commands as "
        "select distinct command from landed.events where is_shell and command is not null"
    )
    database.register("described", _described(pl.DataFrame(schema={"command": pl.String})))
    database.execute("create or replace table landed.commands as from described")
    for commands in _rounds(database):
        # Below a few batches, starting a worker costs more than it saves.
        workers = parallel(joblib.cpu_count() if commands.height > 4 * _BATCH_ROWS else 1)
        for frame in workers(
            joblib.delayed(_described)(batch) for batch in commands.iter_slices(_BATCH_ROWS)
        ):
            database.register("described", frame)
            database.execute("insert into landed.commands from described")
    database.unregister("described")
    database.execute("drop table distinct_commands")


def _rounds(database: duckdb.DuckDBPyConnection) -> Iterator[pl.DataFrame]:
    """The distinct commands, as many at a time as memory should hold."""
    (count,) = database.execute("select count(*) from distinct_commands").fetchall()[0]
    for start in range(0, count, _ROUND_ROWS):
        yield database.sql(f"from distinct_commands limit {_ROUND_ROWS} offset {start}").pl()


def _described(commands: pl.DataFrame) -> pl.DataFrame:
    lines = msgspec.json.Encoder().encode_lines([describe(command) for command in commands["command"]])
    return commands.hstack(pl.read_ndjson(lines, schema=_SCHEMA) if lines else pl.DataFrame(schema=_SCHEMA))

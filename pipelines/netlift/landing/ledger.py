"""The ledger of files: the status of each file that was ever read, and its fragments in the lake."""

from collections.abc import Collection

import polars as pl

from netlift.lake import Lake
from netlift.lake.tables import FILES, HOLDINGS, REJECTS

LEDGER = pl.Schema({**FILES, **HOLDINGS})


def read_files(lake: Lake, schema: pl.Schema = FILES) -> pl.DataFrame:
    """The latest ledger row of each file."""
    files = lake.read(lake.parts("files"), schema).unique("file_key", keep="last")
    return files.sort([name for name in ("file", "file_key") if name in schema])


def read_rejects(lake: Lake) -> pl.DataFrame:
    """The records that were rejected when each file was last read."""
    return current_rejects(lake, read_files(lake)).select("source", "file", "line", "reason").sort(pl.all())


def held_only_by(lake: Lake, file_keys: Collection[str]) -> list[int]:
    """The fragments that no other file has a copy of."""
    if not file_keys:
        return []
    files = read_files(lake, HOLDINGS)
    named = pl.col("file_key").is_in(list(file_keys))
    return sorted(set(held(files.filter(named))) - set(held(files.filter(~named))))


def current_rejects(lake: Lake, files: pl.DataFrame) -> pl.DataFrame:
    readings = files.select("file_key", "run_id", "source", "file")
    return lake.read(lake.parts("rejects"), REJECTS).join(readings, on=["file_key", "run_id"])


def held(files: pl.DataFrame) -> pl.Series:
    return pl.concat([listed_ids(files, "current"), listed_ids(files, "history")])


def listed_ids(files: pl.DataFrame, column: str) -> pl.Series:
    return files[column].explode().drop_nulls().rename("fragment_id")

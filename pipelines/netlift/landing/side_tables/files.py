"""The rows of a CSV or Parquet file, as text under its headings."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import polars as pl

from netlift.errors import UsageError
from netlift.landing.decompression import StreamEnd, open_log
from netlift.landing.s3_objects import StoredObject
from netlift.parsing.csv_text import Row, clean_cell, read_csv


def read_cells(
    path: Path | StoredObject, is_header: Callable[[Sequence[str]], bool]
) -> tuple[Sequence[str], Iterator[Row]]:
    """The headings, and the rows that are not blank. No headings if no row looks like a header."""
    end = StreamEnd()
    with open_log(path, path.stat().st_size, end) as stream:
        content = stream.read()
    if end.error or end.truncated:
        raise UsageError(end.error or "the compressed data is cut short; copy the file again")
    if content.startswith(b"PAR1"):
        return _parquet(content)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError("it is neither Parquet nor UTF-8 text. Save it as CSV UTF-8") from None
    headings, rows, _ = read_csv(text, is_header)
    return headings, (
        (line, [*map(clean_cell, cells), *[""] * (len(headings) - len(cells))]) for line, cells in rows
    )


def _parquet(content: bytes) -> tuple[Sequence[str], Iterator[Row]]:
    try:
        frame = pl.read_parquet(content)
        frame = frame.select(_as_text(frame[name]) for name in frame.columns)
    except pl.exceptions.PolarsError:
        raise UsageError("the Parquet file is damaged, or has a column of lists") from None
    return frame.columns, enumerate(frame.iter_rows(), 1)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Struct:
        return column.struct.json_encode()
    text = column.cast(pl.String).str.strip_chars().fill_null("")
    # A column of ids with a gap comes out of a data frame as floats.
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text

"""The rows of a CSV, Excel or Parquet file, as text under its headings."""

import io
import warnings
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from netlift.errors import UsageError
from netlift.landing.decompression import MAX_EXPANDED_BYTES, StreamEnd, open_log
from netlift.landing.s3_objects import StoredObject
from netlift.parsing.csv_text import MAX_TITLE_ROWS, Row, clean_cell, read_csv

IsHeader = Callable[[Sequence[str]], bool]

# A spreadsheet keeps 15 digits of a number.
_LARGEST_EXACT = 10**15


@dataclass(frozen=True)
class Cells:
    # Empty if no row looks like a header.
    headings: Sequence[str]
    # Those that are not blank, each as wide as the headings.
    rows: Sequence[Row]
    # Of a CSV file.
    separator: str | None = None


def read_cells(path: Path | StoredObject, is_header: IsHeader) -> Cells:
    end = StreamEnd()
    with open_log(path, path.stat().st_size, end) as stream:
        content = stream.read()
    if end.error or end.truncated:
        raise UsageError(end.error or "the compressed data is cut short; copy the file again")
    if content.startswith(b"PAR1"):
        return _parquet(content)
    if content.startswith(b"PK\x03\x04"):
        return _workbook(content, is_header)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError("it is not Parquet, .xlsx or UTF-8 text. Save it as CSV UTF-8 or .xlsx") from None
    headings, rows, separator = read_csv(text, is_header)
    return Cells(headings, [(line, _cleaned(cells, len(headings))) for line, cells in rows], separator)


def _cleaned(cells: Sequence[str], width: int) -> list[str]:
    return [*map(clean_cell, cells[:width]), *[""] * (width - len(cells))]


def _workbook(content: bytes, is_header: IsHeader) -> Cells:
    import openpyxl

    try:
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        if sum(each.file_size for each in members) > MAX_EXPANDED_BYTES:
            raise UsageError(f"the workbook expands to over {MAX_EXPANDED_BYTES >> 20} MB. Save it as CSV")
        # It warns of styles and extensions, which hold no values.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            tables = {sheet.title: table for sheet in book.worksheets if (table := _sheet(sheet, is_header))}
    except UsageError:
        raise
    except Exception:
        # A damaged workbook raises whatever its zip, XML or schema layer does.
        raise UsageError("it is damaged, or is not an Excel workbook. Save it again as .xlsx") from None
    if len(tables) > 1:
        raise UsageError(
            f"the sheets {' and '.join(map(repr, tables))} each hold a table. Keep one in a file"
        )
    return next(iter(tables.values()), Cells((), ()))


def _sheet(sheet: Any, is_header: IsHeader) -> Cells | None:
    # Some programs store a wrong size.
    sheet.reset_dimensions()
    rows = enumerate(sheet.values, 1)
    for _, row in islice(rows, MAX_TITLE_ROWS):
        headings = _cleaned([*map(_cell_text, row)], len(row))
        if sum(map(bool, headings)) > 1 and is_header(headings):
            width = len(headings)
            body = ((line, _cleaned([*map(_cell_text, row[:width])], width)) for line, row in rows if row)
            return Cells(
                headings, [(line, cells) for line, cells in body if any(cells) and cells != headings]
            )
    return None


def _cell_text(value: object) -> str:
    if isinstance(value, int | float) and abs(value) >= _LARGEST_EXACT:
        return f"{value:.14E}"
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value)


def _parquet(content: bytes) -> Cells:
    try:
        frame = pl.read_parquet(content)
        frame = frame.select(_as_text(frame[name]) for name in frame.columns)
    except pl.exceptions.PolarsError:
        raise UsageError("the Parquet file is damaged, or has a column of lists") from None
    return Cells(frame.columns, list(enumerate(frame.iter_rows(), 1)))


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Struct:
        return column.struct.json_encode()
    text = column.cast(pl.String).str.strip_chars().fill_null("")
    # A column of ids with a gap comes out of a data frame as floats.
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text

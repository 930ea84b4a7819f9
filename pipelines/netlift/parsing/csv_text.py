"""CSV as spreadsheets save it: any usual separator, a title above the header, blank rows."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from netlift.errors import UsageError

# The line number, and the cells.
Row = tuple[int, Sequence[str]]

_SEPARATORS = ",;\t|"
MAX_TITLE_ROWS = 30
# How Excel is told to keep a cell such as 007 as text.
_TEXT_FORMULA = re.compile(r'="(.*)"')


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Iterator[Row]
    separator: str


def read_csv(text: str, is_header: Callable[[Sequence[str]], bool]) -> Table:
    """The headings and the data rows, or neither if `is_header` accepts no row.

    The separator is the first one that gives a header. Cells come as written (see `clean_cell`), and a row
    may be shorter than the header. A malformed row raises UsageError, with its line.
    """
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        try:
            for cells in islice(reader, MAX_TITLE_ROWS):
                headings = [clean_cell(cell) for cell in cells]
                if sum(map(bool, headings)) > 1 and is_header(headings):
                    return Table(headings, _rows(text, separator, reader.line_num, headings), separator)
        except csv.Error:
            continue
    return Table((), iter(()), ",")


def clean_cell(cell: str) -> str:
    """A cell without surrounding spaces and invisible characters."""
    return _TEXT_FORMULA.sub(r"\1", cell.strip().strip("\u200b\ufeff\x1a"))


def _rows(text: str, separator: str, header_line: int, headings: list[str]) -> Iterator[Row]:
    body = "".join(io.StringIO(text, newline="").readlines()[header_line:])
    # Strict mode keeps an open quote from swallowing the rows below it, but allows no space after a quote.
    body = re.sub(rf'(?<![^{separator}\r\n]) *+("(?:[^"]++|"")*+") *', r"\1", body)
    reader = csv.reader(
        io.StringIO(body, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    width = len(headings)
    try:
        for raw in reader:
            cells, line = [clean_cell(cell) for cell in raw], header_line + reader.line_num
            if not any(cells) or cells == headings or (len(cells) == 1 and cells[0].startswith("#")):
                continue
            if any(cells[width:]):
                raise UsageError(f"line {line}: {len(cells)} cells under {width} columns. Check its quotes")
            yield line, raw[:width]
    except csv.Error:
        raise UsageError(f"line {header_line + reader.line_num}: a quote is not closed") from None

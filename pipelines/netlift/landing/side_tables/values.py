"""What the cells of a side table's free columns mean. Each column is decided as a whole."""

import re
from collections.abc import Mapping, Sequence

from netlift.errors import UsageError
from netlift.parsing.booleans import parse_outcome
from netlift.parsing.fields import FieldError
from netlift.parsing.numbers import DecimalMark, find_decimal_mark, parse_number, readings
from netlift.records import Feature

# For each heading, its distinct cells with the first line of each.
Columns = Mapping[str, Mapping[str, int]]

# A formula that failed, as spreadsheets show it in any language.
FORMULA_ERROR = re.compile(r"#[¡¿]?[^\W\d_][\w/ ]{0,14}[!?]|#(NV|N/[ABD]|Н/Д)|Err:\d+", re.IGNORECASE)
# These may be a category's name, but among numbers they mark a gap.
_GAPS = frozenset(("-", "–", "—", ".", "?", "na", "n.a.", "none", "unknown"))
# A code with leading zeros, or a version.
_LABEL = re.compile(r"0\d+|\d+\.\d{1,2}(\.\d+)+")
# With this many distinct numbers for each word, the words are mistakes and not categories.
_NUMBERS_PER_WORD = 20


def read_values(columns: Columns, separator: str | None) -> dict[str, dict[str, Feature]]:
    """For each heading, the value of each cell that has one. `separator` is None unless it is a CSV file."""
    given = {
        name: {cell: line for cell, line in cells.items() if cell and not FORMULA_ERROR.fullmatch(cell)}
        for name, cells in columns.items()
    }
    numeric = {name: numbers for name, cells in given.items() if (numbers := _numbers(name, cells))}
    # A column that does not show its own decimal mark has that of the other columns.
    of_file = find_decimal_mark(cell for cells in numeric.values() for cell in cells) if separator else None
    values: dict[str, dict[str, Feature]] = {}
    for name, cells in given.items():
        if name in numeric:
            mark = find_decimal_mark(numeric[name]) or of_file
            values[name] = {cell: _number(name, cell, cells[cell], mark, separator) for cell in numeric[name]}
        else:
            values[name] = {cell: {"true": True, "false": False}.get(cell.lower(), cell) for cell in cells}
    return values


def read_numbers(columns: Columns, separator: str | None) -> dict[str, dict[str, float | None]]:
    """Like `read_values`, for columns that may hold only numbers, words for true and false, and gaps."""
    numeric = {name: [cell for cell in cells if readings(cell)] for name, cells in columns.items()}
    of_file = find_decimal_mark(cell for cells in numeric.values() for cell in cells) if separator else None
    values: dict[str, dict[str, float | None]] = {}
    for name, cells in columns.items():
        mark = find_decimal_mark(numeric[name]) or of_file
        values[name] = {cell: _number(name, cell, cells[cell], mark, separator) for cell in numeric[name]}
        for cell in sorted(cells.keys() - values[name].keys(), key=cells.__getitem__):
            flag = parse_outcome(cell)
            if flag is None and cell and cell.lower() not in _GAPS:
                raise UsageError(f"line {cells[cell]}: {name} is not a number. Mend or clear the cell")
            values[name][cell] = None if flag is None else float(flag)
    return values


def _numbers(name: str, cells: Mapping[str, int]) -> Sequence[str]:
    """The column's numbers, or none if it holds categories."""
    filled = [cell for cell in cells if cell.lower() not in _GAPS]
    if any(map(_LABEL.fullmatch, filled)):
        return ()
    words = [cell for cell in filled if not readings(cell)]
    if words and len(filled) > _NUMBERS_PER_WORD * len(words):
        raise UsageError(
            f"line {cells[words[0]]}: {name} holds numbers, but not here. Mend or clear the cell"
        )
    return () if words else filled


def _number(name: str, cell: str, line: int, mark: DecimalMark | None, separator: str | None) -> float:
    try:
        # Spreadsheets separate by semicolons where a point may well mark thousands.
        if mark is None and separator == ";" and len(set(readings(cell).values())) > 1:
            raise FieldError(
                "is ambiguous: its point or comma could mark thousands or decimals. Save the table "
                "without thousands separators, with commas between its columns, or as .xlsx"
            )
        return parse_number(cell, mark)
    except FieldError as error:
        raise UsageError(f"line {line}: {error.within(name)}") from None

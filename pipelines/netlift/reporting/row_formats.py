"""Rows as CSV, JSON or a table of text. CSV and JSON are written as the rows come."""

import csv
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, TextIO

import msgspec
from rich.cells import cell_len

from netlift.reporting.escaping import printable, spreadsheet

Row = Sequence[Any]
_JSON = msgspec.json.Encoder(decimal_format="number", enc_hook=str)


def write_csv(columns: Sequence[str], rows: Iterable[Row], file: TextIO) -> None:
    guard = (lambda text: printable(spreadsheet(text))) if file.isatty() else spreadsheet
    writer = csv.writer(file)
    writer.writerow(map(guard, columns))
    for row in rows:
        writer.writerow(
            guard(cell) if isinstance(cell, str) else None if cell is None else _text(cell) for cell in row
        )


def write_json(columns: Sequence[str], rows: Iterable[Row], file: TextIO) -> None:
    """An array with an object on each line. A repeated column name gets a number, so none is lost."""
    keys: list[str] = []
    for name in columns:
        key, copies = name, 0
        while key in keys or (copies and key in columns):
            copies += 1
            key = f"{name}_{copies}"
        keys.append(key)
    before = "[\n"
    for row in rows:
        line = _JSON.encode(dict(zip(keys, row, strict=True))).decode()
        file.write(before + (printable(line) if file.isatty() else line))
        before = ",\n"
    file.write("[]\n" if before == "[\n" else "\n]\n")


def write_table(columns: Sequence[str], rows: Sequence[Row], file: TextIO, width: int | None = None) -> None:
    """Aligned columns. Rows that are wider than `width` are printed a value to a line; nothing is cut."""
    names = [printable(name) for name in columns]
    texts = [[printable(_text(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(names, *texts, strict=True)]
    if width and texts and sum(widths) + 2 * (len(widths) - 1) > width:
        longest = max(map(cell_len, names))
        for place, line in enumerate(texts, 1):
            file.write(f"-- row {place}\n")
            for name, text in zip(names, line, strict=True):
                file.write(f"{_padded(name, longest, right=False)}  {text}\n")
        return
    numeric = [any(type(row[i]) in (int, float, Decimal) for row in rows) for i in range(len(names))]
    for line in (names, ["-" * size for size in widths], *texts):
        file.write("  ".join(map(_padded, line, widths, numeric)).rstrip() + "\n")


def _padded(text: str, width: int, right: bool) -> str:
    gap = " " * (width - cell_len(text))
    return gap + text if right else text + gap


def _text(cell: Any) -> str:
    if isinstance(cell, bool | list | dict | tuple):
        return _JSON.encode(cell).decode()
    return "NULL" if cell is None else str(cell)

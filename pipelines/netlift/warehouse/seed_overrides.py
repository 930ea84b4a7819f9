"""Merges a workspace's CSV files into the dbt seeds of the same name."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import duckdb
import yaml

from netlift.errors import UsageError
from netlift.parsing.csv_text import clean_cell, read_csv
from netlift.parsing.fields import FieldError
from netlift.parsing.numbers import DecimalMark, parse_number

_DECIMAL = r"\d{1,9}(\.\d*)?|\.\d+"
# For each column type: the pattern of a valid value, and its description.
_FORMS = {
    "integer": (r"-?\d{1,9}", "a whole number"),
    "double": (_DECIMAL, "a number, zero or more"),
    "boolean": ("true|false", "true or false"),
}


@dataclass(frozen=True)
class _Seed:
    """What seeds.yml says of one seed. The first column is the key."""

    types: dict[str, str]
    optional: list[str]
    allowed: dict[str, list[str]]
    fixed_keys: bool

    @property
    def key(self) -> str:
        return next(iter(self.types))


def overridden_seeds(shipped: Path, overrides: Path) -> dict[str, str]:
    """The whole CSV text of each overridden seed.

    A row replaces the shipped row with its key, in the columns that its file has. Other rows are added.
    """
    files = sorted(path for path in overrides.glob("[!.]*") if path.suffix.lower() == ".csv")
    seeds = _describe(shipped) if files else {}
    merged: dict[str, str] = {}
    for path in files:
        name = path.stem.lower()
        if name not in seeds:
            raise UsageError(f"{path} overrides no seed. Name it after one of: {', '.join(sorted(seeds))}.")
        if name in merged:
            raise UsageError(f"{path} is the second file for the seed {name}. Keep one.")
        merged[name] = _merge(seeds[name], shipped / f"{name}.csv", path)
    return merged


def _describe(shipped: Path) -> dict[str, _Seed]:
    seeds = {}
    for entry in yaml.safe_load((shipped / "seeds.yml").read_bytes())["seeds"]:
        meta = entry["config"].get("meta", {})
        seeds[entry["name"]] = _Seed(
            types=entry["config"]["column_types"],
            optional=meta.get("optional", []),
            allowed=meta.get("allowed", {}),
            fixed_keys=meta.get("fixed_keys", False),
        )
    return seeds


def _merge(seed: _Seed, shipped: Path, override: Path) -> str:
    rows = {row[seed.key]: row for _, row in _read(seed, shipped)}
    seen: dict[str, dict[str, str]] = {}
    for line, change in _read(seed, override):
        where, key = f"{override}, line {line}", change[seed.key]
        if seen.setdefault(key, change) != change:
            raise UsageError(f"{where}: {key} is listed twice, with different values. Keep one.")
        if seed.fixed_keys and key not in rows:
            raise UsageError(f"{where}: there is no {seed.key} {key!r}. Use one of: {', '.join(rows)}.")
        rows[key] = rows.get(key, {}) | change
        for column in seed.types:
            if problem := _problem(seed, column, rows[key].get(column, "")):
                raise UsageError(f"{where}: {column} {problem}.")
    text = io.StringIO()
    writer = csv.DictWriter(text, list(seed.types), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows.values())
    return text.getvalue()


def _read(seed: _Seed, path: Path) -> list[tuple[int, dict[str, str]]]:
    """The rows under the header, with their line numbers."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise UsageError(f"Cannot read {path}: {error}. Save it as a UTF-8 CSV file.") from error
    table = read_csv(text, lambda cells: seed.key in map(_column_name, cells))
    header = [_column_name(heading) for heading in table.headings]
    if not header:
        raise UsageError(f"{path} needs a header with {seed.key} and the columns to set.")
    if unknown := [name for name in header if name and name not in seed.types]:
        raise UsageError(f"{path} has no column {unknown[0]!r}. Use: {', '.join(seed.types)}.")
    # Spreadsheets switch to another separator where the comma is the decimal mark.
    mark: DecimalMark | None = None if table.separator == "," else ","
    try:
        return [(line, _row(seed, header, cells, line, mark)) for line, cells in table.rows]
    except UsageError as error:
        raise UsageError(f"{path}, {error}.") from None


def _column_name(heading: str) -> str:
    return heading.lower().replace(" ", "_")


def _row(
    seed: _Seed, header: list[str], cells: Sequence[str], line: int, mark: DecimalMark | None
) -> dict[str, str]:
    # A missing cell is not taken as empty, since an empty one erases the shipped value.
    if len(cells) < len(header):
        raise UsageError(f"line {line}: {len(cells)} cells under {len(header)} columns. Check its quotes")
    row = {}
    for column, cell in zip(header, cells, strict=True):
        if not column:
            continue
        value = cell if column.endswith("_pattern") else clean_cell(cell)
        if column == seed.key or column in seed.allowed or seed.types[column] == "boolean":
            value = value.lower()
        if column == "task_type":
            value = re.sub(r"[\s_/-]+", "_", value).strip("_")
        if value and seed.types[column] == "double" and not re.fullmatch(_DECIMAL, value):
            try:
                value = f"{Decimal(str(parse_number(value, mark))):f}"
            except FieldError as error:
                raise UsageError(f"line {line}: {error.within(column)}") from None
        row[column] = value
    return row


def _problem(seed: _Seed, column: str, value: str) -> str | None:
    if not value:
        return None if column in seed.optional else "needs a value"
    if column in seed.allowed and value not in seed.allowed[column]:
        return f"is {value!r}, and must be one of: {', '.join(seed.allowed[column])}"
    if column.endswith("_pattern"):
        # Python's own patterns differ from RE2's, so only DuckDB can tell.
        try:
            with duckdb.connect() as connection:
                connection.execute("select regexp_matches('', ?)", [value]).fetchall()
        except duckdb.Error as error:
            return f"is no RE2 pattern ({str(error).splitlines()[0]})"
    form, meaning = _FORMS.get(seed.types[column], ("(?s).*", "text"))
    return None if re.fullmatch(form, value) else f"is {value!r}, and must be {meaning}"

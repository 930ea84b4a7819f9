"""Parses the rows of a side table: a session's or a user's assignment, outcome, features or metrics."""

import logging
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from netlift.config.side_tables import SideTable
from netlift.errors import UsageError
from netlift.landing.s3_objects import StoredObject
from netlift.landing.side_tables.files import read_cells
from netlift.landing.side_tables.values import FORMULA_ERROR, read_numbers, read_values
from netlift.parsing.booleans import parse_outcome
from netlift.parsing.fields import FieldError, normalize
from netlift.parsing.times import find_day_first, parse_time
from netlift.readers.decoding.coercion import converter
from netlift.records import MIN_PROPENSITY, Feature

log = logging.getLogger(__name__)

_HEADINGS = {
    "session_id": ("sessionid", "session", "conversationid"),
    "user_id": ("userid", "user"),
    "experiment": ("experiment", "experimentid", "experimentname"),
    "component": ("component",),
    "arm": ("arm", "variant", "variation", "treatment"),
    "unit": ("unit",),
    "split": ("split",),
    "propensity": ("propensity",),
    "assigned_at": ("assignedat",),
    "success": ("success", "tasksuccess", "outcome", "passed", "resolved"),
}
_BLANK = frozenset(("", "null", "nan", "n/a", "#n/a", "\\n"))
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?E\+\d\d")

_share: Callable[[Any], float] = converter(Annotated[float, msgspec.Meta(ge=0)], {})  # type: ignore[arg-type]
_Probability = Annotated[float, msgspec.Meta(ge=MIN_PROPENSITY, le=1)]
_probability: Callable[[str], float] = converter(_Probability, {})
_unit: Callable[[str], str] = converter(Literal["user", "session"], {})  # type: ignore[arg-type]


def read_side_rows(
    path: Path | StoredObject, table: SideTable, metrics: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """Raw rows for the lake. One bad row rejects the table, since a part of it would bias the estimates."""
    sheet = read_cells(
        path, lambda cells: bool({"session_id", "user_id"} & _column_indexes(cells, table).keys())
    )
    indexes = _column_indexes(sheet.headings, table)
    kinds = _kinds(sheet.headings, indexes, table)
    rows = [(line, ["" if cell.lower() in _BLANK else cell for cell in cells]) for line, cells in sheet.rows]
    free = {
        name: place
        for place, name in enumerate(sheet.headings)
        if "features" in kinds and name and place not in indexes.values()
    }
    if "metrics" in kinds:
        free = _metric_columns(sheet.headings, indexes, metrics)
    columns = {name: {cells[place]: line for line, cells in reversed(rows)} for name, place in free.items()}
    values = (read_numbers if "metrics" in kinds else read_values)(columns, sheet.separator)
    day_first = find_day_first(
        {cells[indexes["assigned_at"]] for _, cells in rows if "assigned_at" in indexes}
    )
    found: dict[tuple[Any, ...], tuple[int, dict[str, Any]]] = {}
    for line, cells in rows:
        given = {name: cells[place] for name, place in indexes.items()}
        others = {name: values[name][cells[n]] for name, n in free.items() if cells[n] in values[name]}
        try:
            for row in _facts(kinds, given, others, table, day_first):
                # A unit may be assigned twice, which is reported later. It cannot have two outcomes.
                about = (row["session_id"], row["user_id"], *(row.items() if "arm" in row else row))
                first, same = found.setdefault(about, (line, row))
                if same != row:
                    raise FieldError(f"contradicts line {first}. Keep one")
        except FieldError as error:
            raise UsageError(f"line {line}: {error}") from None
    return [row for _, row in found.values()]


def _column_indexes(headings: Sequence[str], table: SideTable) -> dict[str, int]:
    normalized = [normalize(heading) for heading in headings]
    indexes = {}
    for name, usual in _HEADINGS.items():
        if table.kind in ("features", "metrics") and name not in ("session_id", "user_id"):
            continue
        own = getattr(table.columns, name)
        if heading := next(
            (each for each in ([normalize(own)] if own else usual) if each in normalized), None
        ):
            indexes[name] = normalized.index(heading)
    return indexes


def _kinds(headings: Sequence[str], indexes: Mapping[str, int], table: SideTable) -> list[str]:
    if not {"session_id", "user_id"} & indexes.keys():
        raise UsageError(
            "it needs a header with session_id or user_id, and one more. Name others in `columns`"
        )
    named = [normalize(heading) for heading in headings if heading]
    if len(set(named)) < len(named):
        raise UsageError("two columns have the same heading. Keep one")
    for name in _HEADINGS:
        if (own := getattr(table.columns, name)) and normalize(own) not in named:
            raise UsageError(f"it has no column {own!r}, which `columns.{name}` names")
    if table.kind == "metrics" and "session_id" not in indexes:
        raise UsageError("a table of metrics needs the column session_id. Name it in `columns`")
    if table.kind in ("features", "metrics"):
        return [table.kind]
    needs = {"assignments": "arm", "outcomes": "success"}
    wanted: list[str] = [table.kind] if table.kind else list(needs)
    if kinds := [kind for kind in wanted if needs[kind] in indexes]:
        return kinds
    # An outcome that was taken for a feature would be adjusted away, so features are never guessed.
    missing = " or ".join(needs[kind] for kind in wanted)
    raise UsageError(
        f"it has no column {missing}. Name it in `columns`, or set `kind: features` or `kind: metrics`"
    )


def _metric_columns(
    headings: Sequence[str], indexes: Mapping[str, int], metrics: Sequence[str]
) -> dict[str, int]:
    """Any other column, such as a survey's comments, is never landed."""
    declared = {normalize(name): name for name in metrics}
    free = {
        place: heading for place, heading in enumerate(headings) if heading and place not in indexes.values()
    }
    found = {
        declared[key]: place for place, heading in free.items() if (key := normalize(heading)) in declared
    }
    unread = ", ".join(repr(heading) for place, heading in free.items() if place not in found.values())
    if not found:
        raise UsageError(
            f"none of its columns ({unread}) is under `metrics` in netlift.yaml. Add each, with `better`"
        )
    if unread:
        log.warning("These columns of a side table are not under `metrics`, and are not read: %s.", unread)
    return found


def _facts(
    kinds: Sequence[str],
    given: Mapping[str, str],
    others: Mapping[str, Feature | None],
    table: SideTable,
    day_first: bool | None,
) -> Iterator[dict[str, Any]]:
    session, user = given.get("session_id"), given.get("user_id")
    if not session and not user:
        raise FieldError("it has no session or user id")
    for name, cell in given.items():
        if FORMULA_ERROR.fullmatch(cell):
            raise FieldError("holds the error of a formula. Mend or clear the cell", name)
    if _ROUNDED_ID.fullmatch(session or user or ""):
        raise FieldError("a spreadsheet has rounded the id. Format the column as text, and export it again")
    if session and table.namespace:
        session = f"{table.namespace}/{session}"
    about = {"session_id": session or None, "user_id": None if session else user}
    if "assignments" in kinds and given["arm"]:
        unit = _read("unit", _unit, given.get("unit"))
        if unit is None and session and user:
            raise FieldError("it has a session and a user. Add a column `unit` to say which was assigned")
        assigned = {"session_id": None, "user_id": user} if unit == "user" and user else about
        component = given.get("component") or table.component
        yield assigned | {
            "experiment": given.get("experiment") or table.experiment,
            "component": "model" if component.lower() == "model" else component,
            "arm": given["arm"],
            "unit": unit or ("session" if session else "user"),
            "split": _read("split", _split, given.get("split") or table.split),
            "propensity": _read("propensity", _probability, given.get("propensity")),
            "assigned_at": _read(
                "assigned_at",
                lambda text: parse_time(text, "", day_first=day_first),
                given.get("assigned_at"),
            ),
        }
    if "outcomes" in kinds and (success := _read("success", _outcome, given["success"])) is not None:
        yield about | {"success": success}
    if "metrics" in kinds:
        if not session:
            raise FieldError("it has no session id")
        yield about | {"metrics": msgspec.json.encode(others, order="sorted").decode()}
    if "features" in kinds:
        yield about | {"features": msgspec.json.encode(others, order="sorted").decode()}


def _read(name: str, convert: Callable[[Any], Any], cell: Any) -> Any:
    try:
        return convert(cell) if cell else None
    except FieldError as error:
        raise error.within(name) from None


def _outcome(cell: str) -> bool | None:
    success = parse_outcome(cell)
    # Only here do these mean a missing value: an arm or a feature's level may be named "none".
    if success is None and cell.lower() not in ("none", "na"):
        raise FieldError("must be true or false, or a word such as passed or failed")
    return success


def _split(given: str | Mapping[str, float]) -> str:
    try:
        pairs = msgspec.json.decode(given, type=dict[str, Any]) if isinstance(given, str) else given
    except msgspec.DecodeError:
        raise FieldError('must be like {"a": 0.9, "b": 0.1}') from None
    shares = {arm.strip(): _share(share) for arm, share in pairs.items() if share is not None}
    if not (total := math.fsum(shares.values())):
        raise FieldError("must give some arm a share above 0")
    return msgspec.json.encode({arm: share / total for arm, share in shares.items()}, order="sorted").decode()

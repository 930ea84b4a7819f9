"""Numbers as people type them: 1,234.5, 1.234,5, 0,25, 10 000, 25% or $3."""

import math
import re
from collections.abc import Iterable
from typing import Any, Literal

from netlift.parsing.fields import FieldError

DecimalMark = Literal[".", ","]

_CURRENCY = re.compile(r"^([+-]?)[$€£¥]\s*|\s*[$€£¥]$")
_SPACES = re.compile(r"[\s'’_]")
_GROUP_MARKS: dict[DecimalMark, str] = {".": ",", ",": "."}
_SPELLINGS = {
    mark: re.compile(
        rf"[+-]?(?=[.,]?\d)([1-9]\d{{0,2}}([{group} ]\d{{3}})+|\d*)([{mark}]\d*)?([eE][+-]?\d+)?", re.ASCII
    )
    for mark, group in _GROUP_MARKS.items()
}


def parse_number(value: Any, decimal_mark: DecimalMark | None = None) -> float:
    """A finite number, or FieldError.

    `decimal_mark` decides between the two readings of 1,234 or 1.234. Without it, a point marks decimals,
    and such a comma is an error.
    """
    if isinstance(value, str):
        found = readings(value)
        if len(set(found.values())) > 1 and decimal_mark is None and "," in value:
            raise FieldError("has a comma that could mark thousands or decimals; write the number without it")
        value = found.get(decimal_mark or ".", next(iter(found.values()), None))
    try:
        number = float(value)
    except (TypeError, OverflowError):
        number = math.nan
    if isinstance(value, bool) or not math.isfinite(number):
        raise FieldError("must be a number")
    return number


def readings(text: str) -> dict[DecimalMark, float]:
    """The text's value under each decimal mark that makes it a number."""
    text = _CURRENCY.sub(r"\1", text.strip().replace("−", "-"))
    scale = 100 if text.endswith("%") else 1
    text = _SPACES.sub(" ", text.removesuffix("%").rstrip())
    return {
        mark: float(text.replace(" ", "").replace(_GROUP_MARKS[mark], "").replace(",", ".")) / scale
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(text)
    }


def find_decimal_mark(texts: Iterable[str]) -> DecimalMark | None:
    """The decimal mark that these numbers show, as 12,5 does, or None if they show neither or both."""
    shown = {mark for found in map(readings, texts) if len(found) == 1 for mark in found}
    return shown.pop() if len(shown) == 1 else None

"""Numbers as people type them: 1,234.5, 0,25, 10 000, 25% or $3."""

import math
import re
from typing import Any, Literal

from netlift.parsing.fields import FieldError

CommaMeaning = Literal["thousands", "decimal"]

_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([, ]\d{3})+(\.\d+)?")
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+")


def parse_number(value: Any, ambiguous_comma: CommaMeaning | None = None) -> float:
    """A finite number, or FieldError.

    The comma in 1,234 may mark thousands or decimals. That is an error unless the caller knows which.
    """
    try:
        number = _from_text(value, ambiguous_comma) if isinstance(value, str) else float(value)
    except FieldError:
        raise
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if isinstance(value, bool) or not math.isfinite(number):
        raise FieldError("must be a number")
    return number


def _from_text(text: str, ambiguous_comma: CommaMeaning | None) -> float:
    text = text.strip().removeprefix("$").replace("−", "-")
    scale = 100 if text.endswith("%") else 1
    text = text.removesuffix("%").rstrip()
    comma = ambiguous_comma if _AMBIGUOUS.fullmatch(text) else _comma_meaning(text)
    if comma == "thousands":
        text = text.replace(",", "").replace(" ", "")
    elif comma == "decimal":
        text = text.replace(",", ".")
    elif "," in text:
        raise FieldError("has a comma that could mark thousands or decimals; write the number without it")
    return float(text) / scale


def _comma_meaning(text: str) -> CommaMeaning | None:
    if _THOUSANDS.fullmatch(text):
        return "thousands"
    return "decimal" if _DECIMAL_COMMA.fullmatch(text) else None

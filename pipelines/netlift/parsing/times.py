"""Reads a time as microseconds since 1970 in UTC, whatever the machine's zone and clock."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from dateutil import parser

from netlift.parsing.fields import FieldError

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_LATEST = (datetime(9999, 1, 1, tzinfo=UTC) - _EPOCH) // _MICROSECOND
_NUMBER = re.compile(r"\d{1,20}(\.\d{1,12})?", re.ASCII)
_YEAR = re.compile(r"(?<![\d+:])(19|2\d)\d\d(?!\d)")
# dateutil reads GMT+2 as POSIX does, two hours behind. People and JavaScript mean two hours ahead.
_ZONE_NOISE = re.compile(r"(GMT|UTC) ?(?=[+-]\d)|\s*[(\[][^()\[\]]*[)\]]$", re.IGNORECASE)
# Only abbreviations with one common meaning. CST, IST and BST each have several.
_ZONE_HOURS = {
    "UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "JST": 9,
    "EDT": -4, "EST": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8,
}  # fmt: skip
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?\d{4}(?!\d)")
_NOT_A_TIME = "is not a time; write it like 2026-06-01T09:00:00Z"


def parse_time(value: object, field: str, *, day_first: bool | None = None) -> int | None:
    """Reads ISO 8601, an epoch number, or another spelling with one meaning. No zone means UTC.

    `day_first` decides between the two readings of 01/02/2026.
    """
    if value is None:
        return None
    try:
        if isinstance(value, str):
            micros = _from_text(value.strip(), day_first)
        elif isinstance(value, int | float):
            micros = _from_number(value)
        else:
            raise FieldError(_NOT_A_TIME)
    except FieldError as error:
        raise error.within(field) from None
    except (ValueError, ArithmeticError):
        raise FieldError(_NOT_A_TIME, field) from None
    if micros is not None and not 0 <= micros < _LATEST:
        raise FieldError("is before 1970 or too far ahead", field)
    return micros


def find_day_first(texts: Iterable[str]) -> bool | None:
    """Whether these dates put the day first, as 13/06/2026 shows. None if they show neither order or both."""
    dates = [(int(found[1]), int(found[3])) for found in map(_DAY_AND_MONTH.search, texts) if found]
    shown = {first > second for first, second in dates if max(first, second) > 12}
    return shown.pop() if len(shown) == 1 else None


def _from_text(text: str, day_first: bool | None = None) -> int | None:
    if not text:
        return None
    if text[4:5] != "-" and _NUMBER.fullmatch(text):
        return _from_number(float(text) if "." in text else int(text))
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _from_words(text, day_first)
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND


def _from_number(number: float) -> int | None:
    if 19700101 <= number <= 29991231 and number == int(number):
        text = str(int(number))
        return _from_text(f"{text[:4]}-{text[4:6]}-{text[6:]}")
    if number < 1e8:
        raise FieldError("is too small a number for seconds since 1970; write it like 2026-06-01T09:00:00Z")
    # Seconds, milliseconds, microseconds and nanoseconds do not overlap between 1973 and 5138.
    for limit, scale in ((1e11, 10**6), (1e14, 10**3), (1e17, 1)):
        if number < limit:
            return round(number * scale)
    return int(number) // 1000


def _from_words(text: str, day_first: bool | None) -> datetime:
    if len(text) > 100 or not _YEAR.search(text):
        raise FieldError("is not a time with a four-digit year; write it like 2026-06-01T09:00:00Z")
    text = _ZONE_NOISE.sub(" ", text).upper()
    # Two readings that differ in every guess agree only if the text left nothing to guess.
    one, other = (
        parser.parse(text, default=default, dayfirst=guess and not _YEAR.match(text), tzinfos=_offset)
        for default, guess in (
            (datetime.fromisoformat("2000-01-01"), day_first is True),
            (datetime.fromisoformat("2004-03-03"), day_first is not False),
        )
    )
    if one == other:
        return one
    if (one.day, one.month) == (other.month, other.day) and one.day != one.month:
        raise FieldError("is ambiguous: the day or the month could come first; write it like 2026-06-01")
    raise FieldError(_NOT_A_TIME)


def _offset(name: str | None, seconds: int | None) -> int:
    if seconds is not None or name is None:
        return seconds or 0
    if name not in _ZONE_HOURS:
        raise FieldError("has an ambiguous or unknown time zone; write an offset like +02:00")
    return _ZONE_HOURS[name] * 3600

import calendar

import pytest

from netlift.parsing.fields import FieldError
from netlift.parsing.times import parse_time

SECONDS = calendar.timegm((2026, 6, 13, 9, 0, 0))


@pytest.mark.parametrize(
    "spelling",
    [
        *("2026-06-13T09:00:00Z", "2026-06-13t09:00:00z", " 2026-06-13 09:00 ", "2026-06-13T11:00:00+02:00"),
        *("2026-06-12T23:00:00-1000", "2026-06-13 09:00:00 UTC", "2026-06-13T09:00:00.000000000Z"),
        *(
            "20260613T090000Z",
            "2026/06/13 09:00",
            "13/06/2026 09:00",
            "6/13/2026 9:00 AM",
            "13.06.2026 09:00",
        ),
        *(
            "June 13, 2026 2:00 am PDT",
            "Sat, 13 Jun 2026 09:00:00 GMT",
            "Sat Jun 13 2026 11:00:00 GMT+0200 (CEST)",
        ),
        *(SECONDS, float(SECONDS), str(SECONDS), SECONDS * 10**3, SECONDS * 10**6, str(SECONDS * 10**9)),
    ],
)
def test_spellings_of_one_moment_agree(spelling):
    assert parse_time(spelling, "ts") == SECONDS * 10**6


@pytest.mark.parametrize(
    "spelling", ["2026-06-01", "20260601", 20260601, "2026/6/1", "1 Jun 2026", "01-Jun-2026"]
)
def test_a_bare_date_is_midnight_in_utc(spelling):
    assert parse_time(spelling, "ts") == calendar.timegm((2026, 6, 1, 0, 0, 0)) * 10**6


@pytest.mark.parametrize("spelling", ["01/02/2026", "1.2.2026 09:00", "2026-06-13 09:00 IST"])
def test_an_ambiguous_time_is_refused_as_such(spelling):
    with pytest.raises(FieldError, match=r"^ts .*ambiguous"):
        parse_time(spelling, "ts")


@pytest.mark.parametrize(
    "spelling", ["yesterday", "June 2026", "09:00", "13/06/26", 46174, True, [], 1e300, "2026-02-30"]
)
def test_nothing_is_guessed_from_part_of_a_time(spelling):
    with pytest.raises(FieldError, match=r"^ts "):
        parse_time(spelling, "ts")

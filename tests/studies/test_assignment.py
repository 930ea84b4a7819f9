"""The rules of randomization that leaderboards and verdicts share."""

import polars as pl
import pytest

from netlift.studies.assignment import mark_randomized, mark_unit

EVEN = '{"a": 0.5, "b": 0.5}'
SCHEMA = {"arm": pl.String, "split": pl.String, "propensity": pl.Float64}


@pytest.mark.parametrize(
    ("arm", "split", "propensity", "is_assigned", "is_forced"),
    [
        ("a", EVEN, 0.5, True, False),
        ("a", None, 0.2, True, False),
        ("a", None, None, True, False),
        ("a", '{"a": 1.0}', 1.0, False, False),
        ("a", None, 1.0, False, False),
        ("c", EVEN, None, False, True),
        ("c", EVEN, 0.3, False, True),
        (None, None, None, False, False),
    ],
)
def test_an_arm_that_was_certain_or_outside_the_split_was_not_randomized(
    arm, split, propensity, is_assigned, is_forced
):
    marked = mark_randomized(pl.DataFrame([(arm, split, propensity)], SCHEMA, orient="row"))
    assert marked.select("is_assigned", "is_forced").row(0) == (is_assigned, is_forced)


def test_the_unit_is_inferred_only_from_sessions_that_do_not_declare_one():
    keeping = [(user, None, "ab"[user % 2]) for user in range(20) for _ in range(3)]
    switching = [(user, "session", arm) for user in range(20, 40) for arm in "ab"]
    sessions = pl.DataFrame(keeping + switching, ["user", "unit", "arm"], orient="row").with_columns(
        experiment=pl.lit("june"), split=pl.lit(EVEN), propensity=0.5
    )
    assert mark_unit(mark_randomized(sessions))["by_user"].to_list() == [True] * 60 + [False] * 40

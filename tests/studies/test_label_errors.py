"""What leaderboards make of a classifier that errs. Coverage is checked in tests/calibration."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tests.calibration.nightly import leaderboard
from tests.calibration.worlds_labels import labelled


def gaps(window):
    """By metric: new minus old, its interval, and how it was corrected."""
    rows = leaderboard(window).filter(scope="all", level="new")
    rows = rows.select("metric", pl.col("net_improvement", "ci_low", "ci_high") * 2, "corrected_by")
    return {metric: rest for metric, *rest in rows.rows()}


def world(**fields):
    return labelled(np.random.default_rng(1), **{"n": 20_000, "reviews": 0} | fields)


def unadjusted(window):
    return gaps(replace(window, follow_ups=pl.DataFrame()))


@pytest.mark.parametrize("label", ["correction", "complaint"])
def test_false_flags_do_not_count_against_longer_sessions(label):
    window = world(label=label, false=0.05)
    found, plain = gaps(window), unadjusted(window)
    assert plain[label][0] < -0.09
    assert plain[f"{label}_credit"][2] < 0
    for metric in (label, f"{label}_credit", "overall"):
        effect, low, high, corrected_by = found[metric]
        assert abs(effect) < 0.02
        assert low < 0 < high
        assert corrected_by == "length"


@pytest.mark.parametrize("rates", [(0.2, 0.35), (0.35, 0.2)])
def test_a_real_gap_is_found_whichever_model_has_the_longer_sessions(rates):
    effect, low, high, _ = gaps(world(rates=rates))["correction"]
    # Misses and false flags shrink the gap as they would at the middle length.
    assert effect == pytest.approx((rates[0] - rates[1]) * 0.65 * 0.95**3.5, abs=0.025)
    assert low * high > 0


@pytest.mark.parametrize(
    "fields",
    [
        {"lengths": (3, 3)},
        {"false": 0},
        {"lengths": (3, 3), "lengthens": 2, "false": 0},
    ],
    ids=["equal lengths", "no false flags", "corrections lengthen sessions"],
)
def test_nothing_is_adjusted_unless_length_brings_false_flags(fields):
    window = world(rates=(0.2, 0.3), **fields)
    assert gaps(window) == unadjusted(window)


def test_a_few_reviews_or_none_of_one_level_correct_nothing():
    window = world(lengths=(3, 3), n=4000, reviews=400)
    old = window.sessions.filter(model="old").select("position")
    assert gaps(window)["overall"][3] == "reviews"
    for reviews in (window.reviews.join(old, on="position"), window.reviews.filter(pl.col("position") < 600)):
        assert gaps(replace(window, reviews=reviews)) == unadjusted(window)


def test_reviews_that_find_no_error_keep_the_estimate_and_allow_for_unseen_ones():
    window = world(lengths=(3, 3), recall=1, false=0, reviews=200)
    (effect, low, high, _), plain = gaps(window)["correction"], unadjusted(window)["correction"]
    assert effect == pytest.approx(plain[0])
    # By the rule of three, 100 reviews of a level leave room for errors in 3% of its sessions.
    assert 0.03 < (high - low) / 2 < 0.05

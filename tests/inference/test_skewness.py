"""The upper limit of a small level's mean, where the outcome has a long right tail."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from netlift import estimate
from netlift.inference.variance.skewness import fit_tails


def upper_limits(y, level, z=1.96):
    """Each level's, as a multiple of its mean."""
    n = np.bincount(level)
    mean = np.bincount(level, y) / n
    spread = np.bincount(level, (y - mean[level]) ** 2) / n
    tails = fit_tails(y, y - mean[level], level, mean, n)
    added = tails.variance_above(mean, spread / n, spread, np.array([z]))[0]
    return 1 + z * np.sqrt(spread / n + added) / mean


@pytest.mark.parametrize("old_sigma", [1.5, 0.5])
def test_a_canarys_limit_is_that_of_its_own_lognormal_whatever_the_other_arms_tail(old_sigma):
    means = np.random.default_rng(0).lognormal(-(1.5**2) / 2, 1.5, (20_000, 40)).mean(axis=1)
    typical = [
        np.exp(s * stats.norm.ppf((np.arange(n) + 0.5) / n)) for s, n in ((1.5, 40), (old_sigma, 1000))
    ]
    limit = upper_limits(np.concatenate(typical), np.repeat([0, 1], [40, 1000]))[0]
    assert limit == pytest.approx(1 / np.quantile(means, 0.025), rel=0.07)


def small_level(outcome):
    frame = pl.DataFrame({"model": np.where(np.arange(len(outcome)) < 10, "new", "old"), "y": outcome})
    return (
        estimate(frame, outcomes=["y"], baseline="old", permutations=0).filter(level="new").row(0, named=True)
    )


def test_no_limit_of_ten_sessions_lies_beyond_the_highest_outcome():
    cost = np.concatenate(
        [[0.001] * 5, [0.01, 0.1, 1, 10, 100], np.random.default_rng(0).lognormal(0, 1, 500)]
    )
    new = small_level(cost)
    assert new["effect"] + 3 * new["se"] < new["ci_high"] < cost.max()


def test_a_score_that_reaches_its_ceiling_has_no_tail_to_allow_for():
    score = np.random.default_rng(0).choice([0, 0.25, 0.5, 1], 300, p=[0.66, 0.12, 0.12, 0.1])
    level = np.repeat([0, 1], [20, 280])
    mean = np.bincount(level, score) / [20, 280]
    assert stats.skew(score) > 1
    assert fit_tails(score, score - mean[level], level, mean, np.array([20, 280])) is None

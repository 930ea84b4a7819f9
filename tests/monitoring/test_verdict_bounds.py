"""The statistics under a verdict, against other libraries and in simulation."""

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf
from msgspec.structs import replace
from scipy.special import ndtri
from scipy.stats import binom

from netlift.inference.least_squares import Rows, fit_gap
from netlift.inference.sequential import mismatch_evidence, sequential_tail
from tests.monitoring import worlds


def test_the_gap_and_its_clustered_error_match_statsmodels():
    rng = np.random.default_rng(0)
    user, stratum, x = rng.integers(0, 400, 3000), rng.integers(0, 4, 3000), rng.normal(size=3000)
    y = rng.normal(size=400)[user] + 0.3 * (user % 2) + stratum + x + rng.normal(size=3000)
    fit = fit_gap(Rows(user % 2 == 1, stratum, user, np.ones(3000), x), y)
    data = pl.DataFrame({"y": y, "t": user % 2, "s": stratum, "x": x}).to_pandas()
    theirs = smf.ols("y ~ t + C(s) + x", data).fit(cov_type="cluster", cov_kwds={"groups": user})
    assert fit.effect == pytest.approx(theirs.params["t"])
    unseen = 2 * np.ptp(y) ** 2 * 2 / 200**2
    assert np.sqrt(fit.se**2 - unseen) == pytest.approx(theirs.bse["t"], rel=0.01)


def test_the_ratio_evidence_is_a_fair_bet():
    """Its mean under the planned shares is 1, which is what makes it valid at every look."""
    bets = [np.exp(mismatch_evidence([k, 20 - k], [0.1, 0.9])) * binom.pmf(k, 20, 0.1) for k in range(21)]
    assert sum(bets) == pytest.approx(1)


@pytest.mark.long
def test_identical_arms_read_every_night_rarely_get_a_verdict():
    runs = (worlds.nightly_verdicts(seed, screened=True) for seed in range(100))
    assert sum(map(worlds.is_ever_decided, runs)) <= 5


@pytest.mark.long
def test_the_simulations_screen_drops_no_night_that_has_a_verdict():
    every, some = (worlds.nightly_verdicts(1, gain=-0.03, ramp=True, screened=s) for s in (False, True))
    decided = [found for found in every if found.verdict != "hold"]
    assert [found for found in some if found.verdict != "hold"] == decided != []


def test_the_bounds_of_estimate_also_hold_every_night_and_find_six_points():
    rng, n = np.random.default_rng(0), 200 * np.arange(1, 61)
    critical = -ndtri(sequential_tail(n / 2, 0.025))

    def z(gain):
        old, new = (rng.binomial(200, p, (4000, 60)).cumsum(axis=1) / n for p in (0.47, 0.47 + gain))
        return (new - old) / np.sqrt((old * (1 - old) + new * (1 - new)) / n)

    assert (abs(z(0)) > critical).any(axis=1).mean() <= 0.05
    assert (z(0.06) > critical)[:, :30].any(axis=1).mean() >= 0.9


@pytest.mark.long
def test_six_points_clear_zero_within_thirty_nights():
    plan = replace(worlds.PLAN, metric="task_success")
    runs = (worlds.nightly_verdicts(seed, gain=0.06, nights=30, plan=plan) for seed in range(20))
    assert sum(any(found.low > 0 for found in run) for run in runs) >= 18

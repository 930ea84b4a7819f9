"""Error rates that are not an interval's coverage: leaders over nights, marks over a page, and alarms."""

from dataclasses import replace
from datetime import timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from scipy import stats

from netlift import estimate
from netlift.config.monitoring import Experiment
from netlift.monitoring.verdicts.decision import decide
from netlift.monitoring.verdicts.trial import run_trial
from tests.calibration.nightly import QUICK, leaderboard, redrawn
from tests.calibration.worlds_experiments import users_who_leave
from tests.monitoring import worlds
from tests.studies.marts import AS_OF, window_of

NIGHTS, A_DAY = 90, 40
RATES = ("task_success", "correction", "confirmation", "praise", "complaint", "interruption", "abandonment")
NOBODY_ABSENT = pl.DataFrame(
    schema={"experiment": pl.String, "level": pl.String, "split": pl.String, "propensity": pl.Float64}
)


def most_by_chance(runs):
    return stats.binom.isf(0.01, runs, 0.05)


@cache
def ninety_nights():
    day = pl.lit(AS_OF) - pl.duration(days=pl.int_range(NIGHTS * A_DAY) // A_DAY)
    return window_of(pl.select(session_date=day, model=pl.lit("old"), unit=pl.lit("session"), task_success=1))


def ever_leads(seed, days=NIGHTS, gain=0.0):
    """Only the nights that could name a leader are estimated: the clearest, and any with z above 2.8."""
    rng, window = np.random.default_rng(seed), replace(ninety_nights(), days=days)
    is_new = rng.random(NIGHTS * A_DAY) < 0.5
    success = rng.random(len(is_new)) < 0.5 + gain * is_new
    age = (AS_OF - window.sessions["session_date"]).dt.total_days().to_numpy()
    seen = [(age >= ago) & (age < ago + days) for ago in range(NIGHTS - 2)]
    z = np.array([abs(np.corrcoef(is_new[rows], success[rows])[0, 1]) * rows.sum() ** 0.5 for rows in seen])
    for night in np.argsort(-z)[: max(int(z.max() > 1.9), (z > 2.8).sum())]:
        columns = {"model": np.where(is_new, "new", "old"), "task_success": 1.0 * success}
        board = leaderboard(redrawn(window, keep=pl.Series(seen[night]), **columns))
        if len(board.filter(metric="overall", rank_worst=1)):
            return True
    return False


@cache
def whole_page(n=1200):
    place = pl.int_range(n)
    return window_of(
        pl.select(
            task_category=(place % 3).replace_strict({0: "coding", 1: "work", 2: "chat"}),
            stratum=(place % 3).cast(pl.String),
            model=pl.lit("old"),
            unit=pl.lit("session"),
            **dict.fromkeys(RATES, 1),
        )
    )


def marks_anything(seed):
    rng, window = np.random.default_rng(seed), whole_page()
    n = len(window.sessions)
    rates = {name: 1.0 * (rng.random(n) < 0.5 / (1 + k)) for k, name in enumerate(RATES)}
    skewed = {"cost_usd": rng.lognormal(0, 1, n), "shell_reliability": rng.binomial(4, 0.9, n) / 4}
    board = leaderboard(redrawn(window, model=rng.choice(["new", "old"], n), **rates, **skewed))
    assert board.drop_nulls("p_adjusted").n_unique(["scope", "metric"]) == 40
    return bool(((board["p_adjusted"] <= 0.05) | (board["rank_worst"] == 1)).any())


def trainees_and_panel(rng):
    """Like LaLonde's data: 185 young trainees with no earnings, and 2,490 older people, mostly in work."""
    is_trained = np.arange(2675) < 185
    is_poor = is_trained | (rng.random(2675) < 0.06)
    before = np.where(
        is_poor, rng.exponential(5000, 2675) * (rng.random(2675) < 0.35), rng.gamma(4, 5000, 2675)
    )
    columns = {
        "model": is_trained,
        "age": np.where(is_poor, rng.normal(26, 7, 2675), rng.normal(36, 10, 2675)),
        "school": np.where(is_poor, rng.normal(10, 2, 2675), rng.normal(12, 3, 2675)).round(),
        "married": rng.random(2675) < np.where(is_poor, 0.2, 0.88),
        "before": before,
        "after": 4000 + 0.85 * before + 1800 * is_trained + rng.normal(0, 7000, 2675),
    }
    return pl.DataFrame(columns)


@pytest.mark.long
@pytest.mark.parametrize("days", [90, 7])
def test_equal_models_read_on_ninety_nights_rarely_get_a_leader(days):
    assert sum(ever_leads(seed, days) for seed in range(100)) <= most_by_chance(100)


def test_a_real_lead_is_named_within_ninety_nights():
    assert all(ever_leads(seed, gain=0.08) for seed in range(5))


@pytest.mark.long
def test_equal_models_rarely_get_a_mark_anywhere_on_the_page():
    assert sum(map(marks_anything, range(50))) <= most_by_chance(50)


@pytest.mark.parametrize("leaving", [0, 0.6])
def test_the_leaderboard_and_the_verdict_give_one_answer_for_assigned_users(leaving):
    window = users_who_leave(np.random.default_rng(0), leaving)
    plan = Experiment(baseline="old", candidate="new", component="model", tripwires=())
    verdict = decide(run_trial(window, plan, QUICK, NOBODY_ABSENT), plan, AS_OF)
    board = leaderboard(window).filter(scope="all", metric="overall", level="new").row(0, named=True)
    assert verdict.effect == pytest.approx(2 * board["net_improvement"])
    assert verdict.n_candidate == board["n_units"]
    assert ("first session alone" in board["note"]) == bool(leaving)


def test_users_who_left_before_the_window_opened_still_count():
    whole = users_who_leave(np.random.default_rng(0))
    is_recent = pl.col("started_at") > pl.col("started_at").max() - timedelta(3)
    window = replace(
        whole, sessions=whole.sessions.filter(is_recent), earlier=whole.sessions.filter(~is_recent)
    )
    effects = [
        leaderboard(each).filter(level="new", metric="overall")["net_improvement"] for each in (window, whole)
    ]
    assert effects[0].to_list() == pytest.approx(effects[1].to_list())


def test_groups_that_do_not_overlap_get_no_estimate_when_no_method_is_given():
    for seed in range(3):
        frame = trainees_and_panel(np.random.default_rng(seed))
        table = estimate(
            frame, outcomes=["after"], covariates=["age", "school", "married", "before"], permutations=0
        )
        assert table["status"].to_list() == ["no_overlap"] * 2


@pytest.mark.long
@pytest.mark.parametrize("models", [(0, 1), (0,)])
def test_bad_days_that_hit_every_model_keep_the_rate_of_false_alarms(models):
    alarms = 0
    for seed in range(3):
        stream = worlds.traffic(seed, 368, day_sd=0.03)
        stream = replace(stream, **{k: v[np.isin(stream.model, models)] for k, v in vars(stream).items()})
        alarms += worlds.count_alarms(worlds.falls(stream, np.arange(3, 368)))
    assert alarms <= stats.poisson.isf(0.01, 3 * 0.5)


def test_a_fall_of_ten_points_is_caught_among_bad_days():
    assert max(worlds.days_to_detect(seed, 14, 0.1, day_sd=0.03) for seed in range(10)) <= 3

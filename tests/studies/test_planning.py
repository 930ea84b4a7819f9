"""A planned experiment has the power that it was planned for."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from scipy import stats

from netlift.config.estimation import Weights
from netlift.errors import UsageError
from netlift.inference.sequential import sequential_tail
from netlift.studies.planning import plan_experiment
from tests.studies.marts import AS_OF, window_of

SIZE = 2000


@pytest.fixture(scope="module")
def window():
    """50 sessions a day. Half have an outcome, and two parts of overall move together."""
    row = pl.int_range(SIZE, eager=True)
    frame = pl.DataFrame(
        {
            "model": np.where(row < SIZE / 2, "a", "b"),
            "session_date": [AS_OF - timedelta(n % 40) for n in row],
            "task_success": [(None, None, 0, 1)[n % 4] for n in row],
            "result_credit": row % 2,
            "correction_credit": row % 2,
            "cost_usd": (row >= SIZE / 2).cast(pl.Float64),
        }
    )
    return window_of(frame)


def plan(window, metric, gap=0.1, arms=2):
    return plan_experiment(window, Weights(), metric, gap, 0.8, arms)


def test_the_sizes_are_the_textbook_s_and_the_days_follow_the_traffic(window):
    # 2 × 0.25 × (1.96 + 0.8416)² / 0.1² = 392.4
    planned = plan(window, "overall")
    assert (planned.sessions_per_arm, planned.sessions_per_day, planned.days) == (393, 50, 16)
    assert plan(window, "task_success").sessions_per_arm == pytest.approx(2 * 393, abs=1)
    assert plan(window, "overall", arms=3).sessions_per_arm > 393


def test_simulated_experiments_of_the_planned_size_detect_the_gap_four_times_in_five(window):
    planned, rng = plan(window, "task_success"), np.random.default_rng(0)

    def z_scores(per_arm):
        measured = rng.binomial(per_arm, 0.5, (2, 4000))
        rates = rng.binomial(measured, [[0.45], [0.55]]) / measured
        return (rates[1] - rates[0]) / np.sqrt((rates * (1 - rates) / measured).sum(axis=0)), measured

    z, _ = z_scores(planned.sessions_per_arm)
    assert (z > 1.96).mean() == pytest.approx(0.8, abs=0.025)
    z, measured = z_scores(planned.verdict_sessions // 2)
    tail = sequential_tail(1 / (1 / measured).sum(axis=0), 0.05)
    assert (stats.norm.sf(z) < tail).mean() == pytest.approx(0.8, abs=0.025)


@pytest.mark.parametrize(
    ("metric", "gap", "cause"),
    [("overall", 5, "five points"), ("correction", 0.1, "measured in 0"), ("cost_usd", 2, "never varied")],
)
def test_what_cannot_be_planned_is_explained(window, metric, gap, cause):
    with pytest.raises(UsageError, match=cause):
        plan(window, metric, gap)

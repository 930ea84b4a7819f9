"""The fixed-effects estimator and the error of drift, against dense least squares and arithmetic."""

import numpy as np
import polars as pl
import pytest

from netlift.inference import Question, compare
from netlift.inference.drift import Switch, Timeline


def gap(frame, **roles):
    question = Question(outcomes=("y",), baseline="0", permutations=0, min_units=10, **roles)
    return compare(frame, question).effects.filter(level="1").row(0, named=True)


@pytest.fixture
def panel():
    rng = np.random.default_rng(0)
    person, week, day = rng.integers(0, 12, 600), rng.integers(0, 5, 600), rng.integers(0, 40, 600)
    model = (rng.random(600) < 0.15 + 0.06 * person).astype(int)
    x = rng.normal(size=600) + model
    y = 0.3 * model + 0.2 * person + 0.5 * (week == 2) + x + rng.normal(size=40)[day] + rng.normal(size=600)
    return pl.DataFrame({"model": model, "person": person, "week": week, "day": day, "x": x, "y": y})


@pytest.mark.parametrize("cluster", ["person", "day"])
def test_it_is_least_squares_with_nearly_the_errors_of_cr2(panel, cluster):
    dummies = panel.select("person", "week").to_dummies().to_numpy()
    x, y = np.column_stack([panel["model"], panel["x"], dummies]), panel["y"].to_numpy()
    solver = np.linalg.pinv(x)
    left = np.eye(len(y)) - x @ solver
    variance = 0
    for value in panel[cluster].unique():
        rows = np.flatnonzero(panel[cluster] == value)
        values, axes = np.linalg.eigh(left[np.ix_(rows, rows)])
        root = (axes * np.where(values > 1e-9, values.clip(1e-9) ** -0.5, 0)) @ axes.T
        variance += (solver[0, rows] @ root @ (left @ y)[rows]) ** 2
    found = gap(panel, fixed_effects=("person", "week"), covariates=("x",), cluster=cluster)
    assert found["effect"] == pytest.approx(solver[0] @ y, abs=1e-6)
    assert found["se"] == pytest.approx(np.sqrt(variance), rel=0.03)
    assert found["df"] < panel[cluster].n_unique()


def test_thick_strata_keep_their_own_gaps_and_count_by_their_share_of_the_work():
    # The gap is 0 on the easy half, which is split evenly, and 1 on the hard half, where level 1 is rare.
    cells = [("easy", 0, 0, 5000), ("easy", 1, 0, 5000), ("hard", 0, 0, 9000), ("hard", 1, 1, 1000)]
    frame = pl.DataFrame(
        [row[:3] for row in cells for _ in range(row[3])], ["work", "model", "y"], orient="row"
    )
    frame = frame.with_columns(person=pl.int_range(pl.len()) % 5)
    assert gap(frame, strata=("work",), fixed_effects=("person",))["effect"] == pytest.approx(0.5, abs=0.005)


@pytest.mark.parametrize("strays", [0, 2])
def test_a_level_that_a_factor_all_but_decides_is_not_compared(panel, strays):
    tied = panel.with_columns(model=((pl.col("person") % 2 == 1) | (pl.int_range(600) < strays)).cast(int))
    assert gap(tied, fixed_effects=("person",), cluster="day")["status"] == "no_overlap"


def test_a_jump_has_the_mean_square_of_the_other_days_jumps_as_its_variance():
    means = np.array([0, 1, 0, 2, 0, 5, 4, 6, 6, 5.0])
    day = np.repeat(np.arange(10), 20)
    frame = pl.DataFrame({"day": day, "model": (day >= 5).astype(int), "y": means[day], "all": 0})
    frame = frame.with_columns(period=pl.col("day").replace(5, 4))
    timeline = Timeline("day", "all", (Switch(tuple(range(10)), cut=5, reach=1),))
    found = gap(frame, fixed_effects=("period",), timeline=timeline)
    placebos = np.delete(np.diff(means), 4)
    assert (found["effect"], found["se"], found["df"]) == pytest.approx(
        (5, np.sqrt(np.mean(placebos**2)), 8), rel=1e-4
    )

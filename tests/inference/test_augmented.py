"""Double machine learning and matching."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy import special

from netlift import estimate
from netlift.inference import Question, compare
from netlift.inference.estimators.features import make_features
from netlift.inference.estimators.matching import MATCHES, match_weights
from netlift.inference.sample import read_sample
from netlift.inference.threads import thread_count

both_methods = pytest.mark.parametrize("method", ["dml", "matching"])


def run(frame, **options):
    table = estimate(frame, **{"outcomes": ["y"], "covariates": ["x"], "permutations": 0} | options)
    return {row["level"]: row for row in table.rows(named=True)}


@pytest.fixture(scope="module")
def messy():
    """Hard work goes to c. It shows in a curve, a label, and a number that is missing. b is better by 0.5."""
    rng = np.random.default_rng(0)
    n = 2400
    x, kind, missing = rng.uniform(-2, 2, n), rng.integers(0, 3, n), rng.random(n) < 0.2
    hard = 0.8 * x**2 + (kind == 2) + missing - 1.6
    model = np.argmax(rng.gumbel(size=(n, 3)) + hard[:, None] * [-0.6, 0, 0.6], axis=1)
    columns = {
        "model": np.array(list("abc"))[model],
        "x": x,
        "kind": pl.Series([["chat", "code", None][k] for k in kind], dtype=pl.Categorical),
        "size": np.where(missing, np.nan, rng.normal(size=n)),
        "s": rng.integers(0, 3, n),
        "user": rng.integers(0, 800, n),
        "w": rng.uniform(0.5, 1, n),
    }
    return pl.DataFrame(columns | {name: hard + 0.5 * (model == 1) + rng.normal(size=n) for name in "yz"})


@both_methods
def test_nonlinear_confounding_is_removed_in_any_row_order_and_on_any_threads(messy, method, monkeypatch):
    design = {"strata": ("s",), "cluster": "user", "weight": "w", "covariates": ("x", "kind", "size")}
    assert run(messy, baseline="a", method="stratified", **design)["c"]["ci_low"] > 0.3
    question = Question(
        outcomes=("y", "z"), overall={"y": 3, "z": 1}, method=method, baseline="a", permutations=99, **design
    )
    result = compare(messy, question)
    truth = {"a": 0, "b": 0.5, "c": 0}
    for row in result.pairs.rows(named=True):
        assert row["effect"] == pytest.approx(truth[row["level"]] - truth[row["other"]], abs=3 * row["se"])
        assert row["se"] < 0.09
    y, z, overall = result.effects.filter(level="b").rows(named=True)
    assert overall["effect"] == pytest.approx(0.75 * y["effect"] + 0.25 * z["effect"])
    assert overall["p_adjusted"] == 1 / 100
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3" if thread_count() == 1 else "1")
    assert_frame_equal(compare(messy.reverse(), question).effects, result.effects, check_exact=True)


@both_methods
def test_with_nothing_to_learn_from_they_are_the_stratified_estimate(messy, method):
    frame = messy.with_columns(x=1)
    assert run(frame, strata=["s"], method=method) == run(frame, strata=["s"])


@both_methods
def test_a_logged_propensity_undoes_what_no_covariate_shows(method):
    rng = np.random.default_rng(1)
    hidden, x = rng.random((2, 1500))
    model = rng.random(1500) < 0.1 + 0.8 * hidden
    p = np.where(model, 0.1 + 0.8 * hidden, 0.9 - 0.8 * hidden)
    frame = pl.DataFrame({"model": model, "p": p, "x": x, "y": rng.normal(3 * hidden + x)})
    row = run(frame, propensity="p", method=method, baseline=False)["true"]
    assert abs(row["effect"]) < 3 * row["se"] < 0.4


def test_a_level_that_never_gets_some_kind_of_work_has_no_overlap():
    rng = np.random.default_rng(2)
    x = rng.normal(size=1200)
    model = np.where(x > 0, rng.integers(0, 2, 1200), rng.integers(0, 3, 1200))
    frame = pl.DataFrame({"model": model, "x": x, "y": rng.normal(x)})
    assert [row["status"] for row in run(frame, method="dml").values()] == ["ok", "ok", "no_overlap"]
    apart = frame.with_columns(model=pl.col("x") > 0)
    assert [row["status"] for row in run(apart, method="matching").values()] == ["no_overlap"] * 2


def test_no_user_is_predicted_by_a_model_that_saw_them(messy):
    sample = read_sample(messy, Question(outcomes=("y",), cluster="user", covariates=("x",)))
    folds = make_features(sample, np.arange(len(messy)), 0).folds
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(messy)))
    for fold in folds:
        parts = [set(sample.cluster[rows]) for rows in (fold.test, fold.boosting, fold.validation)]
        assert sum(map(len, parts)) == len(set.union(*parts))


@settings(max_examples=40)
@given(seed=st.integers(0, 10_000), rows=st.integers(2, 60), values=st.sampled_from([1, 3, 1000]))
def test_match_weights_agree_with_a_search_of_all_pairs(seed, rows, values):
    rng = np.random.default_rng(seed)
    level, stratum, weight = rng.integers(0, 3, rows), rng.integers(0, 3, rows), rng.uniform(1, 2, rows)
    score = rng.integers(0, values, (rows, 3))
    expected = weight.copy()
    for target, m in np.ndindex(rows, 3):
        donors = np.flatnonzero((level == m) & (stratum == stratum[target]))
        if level[target] != m and len(donors):
            distance = np.abs(score[donors, m] - score[target, m])
            near = donors[distance <= np.sort(distance)[:MATCHES][-1]]
            expected[near] += weight[target] * weight[near] / weight[near].sum()
    assert match_weights(special.expit(score / 1000), level, stratum, weight) == pytest.approx(expected)


@settings(max_examples=20)
@given(
    seed=st.integers(0, 1000),
    rows=st.sampled_from([0, 25, 70, 200]),
    strata=st.sampled_from([1, 3, 150]),
    users=st.sampled_from([1, 12, 30, 1000]),
    rate=st.sampled_from([0, 0.02, 0.5]),
    tied=st.booleans(),
    method=st.sampled_from(["dml", "matching"]),
    covariates=st.sampled_from([["x"], ["flag"], ["label", "empty"], ["user"]]),
)
def test_any_frame_gives_an_interval_or_a_reason(seed, rows, strata, users, rate, tied, method, covariates):
    rng = np.random.default_rng(seed)
    user = rng.integers(0, users, rows)
    columns = {
        "model": user % 2 if tied else rng.choice(3, rows, p=[0.55, 0.4, 0.05]),
        "user": user,
        "s": rng.integers(0, strata, rows),
        "x": rng.lognormal(0, 3, rows),
        "flag": rng.random(rows) < 0.05,
        "label": rng.integers(0, 20, rows).astype(str),
        "y": rng.random(rows) < rate,
    }
    frame = pl.DataFrame(columns).with_columns(empty=None)
    options = {"strata": ["s"], "cluster": "user", "covariates": covariates, "permutations": 20}
    for row in run(frame, method=method, **options).values():
        assert all(np.isfinite(value) for value in row.values() if isinstance(value, float))
        if row["status"] == "ok":
            assert row["ci_low"] < row["effect"] < row["ci_high"]
        else:
            assert (row["effect"], row["se"], row["p_value"]) == (None, None, None)

"""What metrics share changes no result, and what a comparison does not use is not loaded."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats

from netlift.inference import Question, compare
from netlift.inference.least_squares import equal_means_p


@pytest.fixture(scope="module")
def frame():
    """Six metrics, on three different sets of rows."""
    rng, n = np.random.default_rng(0), 3000
    keys = {name: rng.integers(size, size=n) for name, size in {"model": 3, "s": 4, "user": 300}.items()}
    missing = rng.random((3, n)) < [[0], [0.2], [0.5]]
    metrics = {f"y{k}": np.where(missing[k % 3], np.nan, rng.normal(size=n)) for k in range(6)}
    return pl.DataFrame(keys | metrics | {"x": rng.normal(size=n), "w": rng.uniform(0.5, 1, n)})


@pytest.mark.parametrize("fixed_effects", [(), ("user",)])
def test_a_metric_has_the_same_result_alone_as_among_others(frame, fixed_effects):
    outcomes = tuple(f"y{k}" for k in range(6))
    question = Question(
        outcomes=outcomes,
        strata=("s",),
        cluster="user",
        covariates=("x",),
        fixed_effects=fixed_effects,
        permutations=0,
    )
    alone = pl.concat(compare(frame, replace(question, outcomes=(name,))).effects for name in outcomes)
    assert_frame_equal(compare(frame, question, keep_fits=False).effects, alone, rel_tol=1e-9)


def test_the_nearly_singular_equations_of_fixed_effects_keep_their_digits(frame):
    question = Question(outcomes=("y0",), strata=("s",), weight="w", fixed_effects=("user",), permutations=0)
    once, scaled = (compare(frame.with_columns(pl.col("w") * k), question).effects for k in (1, 1.1))
    assert scaled["effect"].to_list() == pytest.approx(once["effect"].to_list(), abs=1e-12)


def test_the_f_test_is_scipys(frame):
    values, group = frame["x"].to_numpy(), frame["s"].to_numpy()
    expected = stats.f_oneway(*(values[group == k] for k in range(4))).pvalue
    assert equal_means_p(values, group) == pytest.approx(expected)


def test_the_results_load_no_compiler_or_learner_until_they_need_one():
    code = "import sys, netlift.studies.study; print({'numba', 'sklearn', 'scipy.stats'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"

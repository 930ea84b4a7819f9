"""The permutation test against full enumeration."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import polars as pl
import pytest
from scipy import stats

from netlift import estimate
from netlift.inference import Question, compare
from netlift.inference.permutation.distributions import Flips, Shuffles, tally
from tests.inference.permuting import permutation_inputs

DRAWS = 100_000


def close_to(exact, draws=DRAWS):
    return pytest.approx(exact, abs=4 * 0.5 / draws**0.5)


def test_stratified_shuffles_agree_with_enumeration():
    rng = np.random.default_rng(0)
    # Nine metrics fill more than one vector, and the last has ties.
    y = np.column_stack([rng.normal(size=(13, 8)), [1, 1, 0, 0, 1, 0, 0, 1, 0, 1, 0, 0, 0]])
    labels = [(0, 0, 0, 1, 1, 2, 2), (0, 0, 1, 1, 2, 2)]
    strata, share, contrast = [y[:7], y[7:]], np.array([7, 6]) / 13, np.eye(3) - 1 / 3

    def moments(s, order):
        cells = [strata[s][np.array(order) == level] for level in range(3)]
        means, variances = zip(*((c.mean(0), c.var(0, ddof=1) / len(c)) for c in cells), strict=True)
        return share[s] * contrast @ means, share[s] ** 2 * contrast**2 @ variances

    first, second = (np.array([moments(s, o) for o in set(permutations(labels[s]))]) for s in range(2))
    every = (first[:, None] + second).reshape(-1, 2, 3, 9)
    null = np.abs(every[:, 0]) / np.sqrt(every[:, 1] + 1e-20)
    effect, variance = np.add(moments(0, labels[0]), moments(1, labels[1]))
    observed = effect / np.sqrt(variance)

    coefficients = np.concatenate([s * contrast for s in share])[:, :, None].repeat(9, axis=2)
    scores = np.concatenate([values - values.mean(0) for values in strata])
    cell = np.concatenate([labels[0], np.add(labels[1], 3)])
    shuffles = Shuffles.arrange(scores, cell, np.repeat([0, 1], 3), coefficients)
    counts = tally(shuffles, shuffles.observed(), 0, range(DRAWS))
    assert shuffles.observed() == pytest.approx(observed, abs=1e-4)
    assert counts.p_value == close_to((null >= np.abs(observed) - 1e-9).mean(0))
    assert counts.p_adjusted == close_to((null.max(1, keepdims=True) >= np.abs(observed) - 1e-9).mean(0))


def test_sign_flips_agree_with_enumeration():
    parts = np.random.default_rng(1).normal(0.4, 1, (10, 3, 2))
    signs = np.array(list(product([1, -1], repeat=10)))
    null = np.abs(np.tensordot(signs, parts, 1)) / np.linalg.norm(parts, axis=0)
    flips = Flips.arrange(parts.astype(np.float32))
    counts = tally(flips, flips.observed(), 0, range(DRAWS))
    assert counts.p_value == close_to((null >= null[0] - 1e-9).mean(0))
    assert counts.p_adjusted == close_to((null.max(1, keepdims=True) >= null[0] - 1e-9).mean(0))


@pytest.mark.parametrize(
    ("size", "hits", "other_size", "other_hits"),
    [(30, 9, 45, 22), (2000, 30, 9000, 100), (300, 11, 9000, 170)],
)
def test_a_binary_outcome_agrees_with_the_hypergeometric_null(size, hits, other_size, other_hits):
    total = hits + other_hits
    k = np.arange(min(size, total) + 1)
    p, q = k / size, (total - k) / other_size
    t = np.abs(p - q) / np.sqrt(p * (1 - p) / (size - 1) + q * (1 - q) / (other_size - 1))
    if total < 0.1 * (size + other_size) and hits < 20:
        # A rare outcome takes the score test, whose variance is the same in every shuffle.
        t = np.abs(p - q)
    exact = stats.hypergeom.pmf(k, size + other_size, total, size)[t >= t[hits] - 1e-9].sum()
    y = np.concatenate([np.arange(size) < hits, np.arange(other_size) < other_hits])
    frame = pl.DataFrame({"model": ["a"] * size + ["b"] * other_size, "y": y})
    assert estimate(frame, outcomes=["y"], permutations=DRAWS)["p_value"].to_numpy() == close_to(exact)


def test_a_paired_binary_outcome_agrees_with_the_sign_test():
    a, b = np.repeat([1, 0, 1, 0], [22, 11, 30, 30]), np.repeat([0, 1, 1, 0], [22, 11, 30, 30])
    frame = pl.DataFrame({"model": np.repeat(["a", "b"], 93), "task": np.tile(range(93), 2), "y": [*a, *b]})
    table = estimate(frame, outcomes=["y"], strata=["task"], cluster="task", permutations=DRAWS)
    assert table["p_value"].to_numpy() == close_to(stats.binomtest(22, 33).pvalue)


def test_assigned_users_move_whole():
    rng = np.random.default_rng(2)
    users = pl.DataFrame({"model": np.repeat(["a", "b"], 40), "user": range(80), "y": rng.normal(size=80)})
    once, repeated = (
        estimate(pl.concat([users] * k), outcomes=["y"], cluster="user")["p_value"].to_list() for k in (1, 10)
    )
    assert repeated == pytest.approx(once, abs=1e-3)


@pytest.mark.parametrize("cluster", [None, "user"])
def test_threads_and_shards_give_exactly_the_one_run_answer(cluster):
    rng = np.random.default_rng(3)
    columns = {"model": 4, "s": 5, "user": 200, "y": 7}
    frame = pl.DataFrame({name: rng.integers(0, values, 2000) for name, values in columns.items()})
    question = Question(outcomes=("y",), strata=("s",), cluster=cluster, permutations=1000, seed=5)
    whole = compare(frame, question)
    null, observed = permutation_inputs(frame, question)
    first, second, third = (
        tally(null, observed, 5, part, threads)
        for part, threads in [(range(333, 1000), 3), (range(1), 1), (range(1, 333), 1)]
    )
    histogram = (first + second + third).histogram
    assert histogram[histogram > 0].tolist() == whole.nulls["draws"].to_list()
    assert np.array_equal((first + second + third).hits, tally(null, observed, 5, range(1000)).hits)
    assert not compare(frame, replace(question, seed=6)).nulls.equals(whole.nulls)


def test_a_small_level_without_events_does_not_hide_a_clear_effect_of_another():
    sizes, hits = {"a": 4000, "b": 2000, "small": 60}, {"a": 60, "b": 140, "small": 1}
    frame = pl.concat(pl.DataFrame({"model": m, "y": np.arange(n) < hits[m]}) for m, n in sizes.items())
    table = estimate(frame, outcomes=["y"], baseline="a", permutations=2000)
    assert table.filter(level="b")["p_adjusted"].item() < 0.001


def test_random_tables_have_the_distribution_of_shuffles_in_any_shards():
    rng = np.random.default_rng(4)
    outcomes = {f"y{k}": rng.integers(0, 2 + k % 2, 9000) for k in range(9)}
    frame = pl.DataFrame({"model": rng.integers(0, 3, 9000), "s": rng.random(9000) < 0.3} | outcomes)
    null = permutation_inputs(frame, Question(outcomes=tuple(outcomes), strata=("s",)))[0]
    assert null.tables is not None
    tables, shuffles = null.draw(0, range(4000)), replace(null, tables=None).draw(0, range(4000))
    assert np.array_equal(null.draw(0, range(7, 20)), tables[7:20])
    assert stats.ks_2samp(tables, shuffles).pvalue.min() > 1e-4
    assert stats.ks_2samp(np.abs(tables).max(1), np.abs(shuffles).max(1)).pvalue.min() > 1e-4

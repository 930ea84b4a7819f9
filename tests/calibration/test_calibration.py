"""The seeded version of `python -m tests.calibration` that CI runs, and proof that it can fail."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from scipy import stats

from netlift.inference.estimators import ESTIMATORS
from tests.calibration.error_rates import (
    CI_REPLICATIONS,
    UNDERCOVERAGE,
    evaluate,
    find_worlds,
    required_coverage,
    simulate,
)
from tests.calibration.worlds_estimate import small_nonlinear, world
from tests.calibration.worlds_observational import OBSERVATIONAL
from tests.calibration.worlds_studies import TURN_LEVEL

WORLDS = [world for world in find_worlds() if world.in_ci]
CHECKED = [*ESTIMATORS, TURN_LEVEL, OBSERVATIONAL]


@cache
def estimates(world):
    return simulate(world, CI_REPLICATIONS)


def narrowed(rows):
    """Shrinks 95% intervals towards the estimate, to the width that has a nominal coverage of 85%."""
    factor, effect = stats.norm.isf(0.15 / 2) / stats.norm.isf(0.05 / 2), pl.col("effect")
    return rows.with_columns(
        (effect + factor * (pl.col(end) - effect)).alias(end) for end in ("ci_low", "ci_high")
    )


def test_every_estimator_has_a_world_in_ci():
    assert {world.estimator for world in WORLDS} == set(CHECKED)


@pytest.mark.long
@pytest.mark.parametrize("world", WORLDS, ids=lambda world: world.name)
def test_error_rates_meet_their_targets(world):
    result = evaluate(world.name, estimates(world))
    assert result.misses == (), result


@pytest.mark.long
@pytest.mark.parametrize("estimator", CHECKED)
def test_an_estimators_check_fails_when_its_intervals_are_narrowed_to_85_percent(estimator):
    first = next(world for world in WORLDS if world.estimator == estimator)
    assert UNDERCOVERAGE in evaluate(first.name, narrowed(estimates(first))).misses


def test_ci_has_enough_replications_to_tell_85_from_95_percent():
    needed = round(required_coverage(CI_REPLICATIONS) * CI_REPLICATIONS)
    assert stats.binom.cdf(needed - 1, CI_REPLICATIONS, 0.85) > 0.97
    assert stats.binom.cdf(needed - 1, CI_REPLICATIONS, 0.95) < 0.01


def test_a_few_replications_cannot_pass_even_if_every_interval_covers():
    rows = pl.DataFrame({"run": range(20), "effect": np.linspace(-1, 1, 20)})
    rows = rows.with_columns(level=0, metric=0, se=1.0, truth=0.0, ci_low=-2.0, ci_high=2.0)
    assert evaluate("short", rows).misses == (UNDERCOVERAGE,)


def test_the_small_world_of_dml_and_matching_is_too_confounded_for_a_linear_adjustment():
    result = evaluate("linear", simulate(world("linear", small_nonlinear, "stratified"), 10))
    assert {"bias", "coverage is too low"} <= set(result.misses)


@pytest.mark.parametrize(
    ("bias", "se", "truth", "p_scale", "misses"),
    [
        (0, 1, 0, 1, ()),
        (0.3, 1, 0, 1, ("bias",)),
        (0, 0.7, 0, 1, (UNDERCOVERAGE, "coverage is too low", "false wins")),
        (0, 1.4, 0, 1, ("coverage is too high",)),
        (0, 1, 2, 3, ("power",)),
    ],
)
def test_a_faulty_estimator_is_caught(bias, se, truth, p_scale, misses):
    effect = truth + bias + stats.norm.ppf((np.arange(1000) + 0.5) / 1000)
    p = p_scale * 2 * stats.norm.sf(np.abs(effect) / se)
    columns = {"effect": effect, "ci_low": effect - 1.96 * se, "ci_high": effect + 1.96 * se}
    rows = pl.DataFrame(columns | {"run": range(1000), "p_value": p, "p_adjusted": p})
    rows = rows.with_columns(level=0, metric=0, se=se, truth=truth)
    assert evaluate("faulty", rows).misses == misses

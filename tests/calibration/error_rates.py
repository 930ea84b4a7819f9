"""Error rates where the truth is known.

To add worlds, put a file named `worlds_*.py` here that has a list `WORLDS` of `World`.
In CI a world costs CI_REPLICATIONS times one call of its `replicate`, so keep it small.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats

ALPHA = 0.05
COVERAGE = (0.93, 0.97)
BIAS = 0.1
POWER_GAP = 0.05
# The suite makes some hundreds of checks. This is each one's false alarm rate for a figure at its target.
CHANCE = 0.001
# Those checks pass for lack of evidence. So a world must also show, by a one-sided binomial test at level
# MISS_RATE, that its mean coverage is above BAD_COVERAGE. With too few replications it cannot pass.
BAD_COVERAGE, MISS_RATE = 0.85, 0.03
# About the fewest at which a coverage of 95% fails that test less than once in a hundred times.
CI_REPLICATIONS = 150
UNDERCOVERAGE = f"coverage is not shown to be above {BAD_COVERAGE:.0%}"


@dataclass(frozen=True)
class World:
    """`replicate` simulates one data set and estimates it.

    It returns one row per `level` and `metric`, with `truth`, `effect`, `se`, `ci_low` and `ci_high`. With
    `p_adjusted`, false wins are counted in each metric whose truths are all 0. With `p_value`, power is
    compared where the truth is not 0. With `wrong_verdict`, those are the false wins.
    """

    name: str
    estimator: str
    replicate: Callable[[np.random.Generator], pl.DataFrame]
    replications: int = 1000  # in `make calibrate`
    in_ci: bool = True


@dataclass(frozen=True)
class Result:
    """Coverage and bias are the extremes over the world's levels and metrics."""

    name: str
    replications: int
    coverage: tuple[float, float]
    bias: float
    false_wins: float | None
    power: tuple[float, float] | None  # of the test and of the interval, where they differ most
    unestimated: float
    misses: tuple[str, ...]


def find_worlds() -> list[World]:
    files = sorted(Path(__file__).parent.glob("worlds_*.py"))
    return [world for file in files for world in import_module(f"tests.calibration.{file.stem}").WORLDS]


def simulate(world: World, replications: int, seed: int = 0) -> pl.DataFrame:
    runs = (world.replicate(np.random.default_rng([seed, run])) for run in range(replications))
    return pl.concat(rows.with_columns(run=run) for run, rows in enumerate(runs))


def evaluate(name: str, rows: pl.DataFrame) -> Result:
    """Compares each figure with its target, allowing for Monte Carlo error."""
    replications, unestimated = rows["run"].n_unique(), rows["se"].is_null().mean()
    rows = rows.drop_nulls("se")
    if rows.is_empty():
        return Result(name, replications, (0, 0), 0, None, None, 1, ("nothing was estimated",))
    error = pl.col("effect") - pl.col("truth")
    each = rows.group_by("metric", "level").agg(
        n=pl.len(),
        covered=pl.col("truth").is_between("ci_low", "ci_high").sum(),
        bias=error.mean() / pl.col("se").mean(),
        bias_se=error.std() / pl.col("se").mean() / pl.len().sqrt(),
    )
    n, covered, bias, bias_se = (each[key].to_numpy() for key in ("n", "covered", "bias", "bias_se"))
    false_wins, power = _false_wins(rows), _power(rows)
    missed = {
        UNDERCOVERAGE: covered.sum() / n.sum() < required_coverage(replications),
        "coverage is too low": (stats.binom.cdf(covered, n, COVERAGE[0]) < CHANCE).any(),
        "coverage is too high": (stats.binom.sf(covered - 1.0, n, COVERAGE[1]) < CHANCE).any(),
        "bias": (np.abs(bias) > BIAS + stats.t.isf(CHANCE, n - 1) * bias_se).any(),
        "false wins": (false_wins or 0) > stats.binom.isf(CHANCE, replications, ALPHA) / replications,
        "power": power and abs(power[0] - power[1]) > POWER_GAP + stats.norm.isf(CHANCE) * power[2],
        "too few estimates": unestimated > stats.binom.isf(CHANCE, replications, 0.01) / replications,
    }
    return Result(
        name=name,
        replications=replications,
        coverage=((covered / n).min(), (covered / n).max()),
        bias=np.abs(bias).max(),
        false_wins=false_wins,
        power=power and power[:2],
        unestimated=unestimated,
        misses=tuple(target for target, failed in missed.items() if failed),
    )


def required_coverage(replications: int) -> float:
    """The lowest mean coverage, over a world's levels and metrics, that passes.

    Only replications count as independent, as if all the intervals of one hit or missed together.
    """
    return (stats.binom.isf(MISS_RATE, replications, BAD_COVERAGE) + 1) / replications


def _false_wins(rows: pl.DataFrame) -> float | None:
    """How often any level is called different, in either direction, in the worst metric with no effect."""
    if "wrong_verdict" in rows.columns:
        return rows["wrong_verdict"].mean()
    if "p_adjusted" not in rows.columns:
        return None
    null = rows.filter((pl.col("truth") == 0).all().over("metric"))
    runs = null.group_by("metric", "run").agg(won=pl.col("p_adjusted").min() <= ALPHA)
    return runs.group_by("metric").agg(pl.col("won").mean())["won"].max()


def _power(rows: pl.DataFrame) -> tuple[float, float, float] | None:
    """The test's power, the interval's, and the Monte Carlo error of their gap."""
    real = rows.filter(pl.col("truth") != 0)
    if "p_value" not in rows.columns or real.is_empty():
        return None
    test = (pl.col("p_value") <= ALPHA).cast(pl.Float64)
    interval = ((pl.col("ci_low") > 0) | (pl.col("ci_high") < 0)).cast(pl.Float64)
    each = real.group_by("metric", "level").agg(
        test=test.mean(), interval=interval.mean(), gap_se=(test - interval).std() / pl.len().sqrt()
    )
    widest = each.sort((pl.col("test") - pl.col("interval")).abs(), "interval", "metric", "level")
    return widest.select("test", "interval", "gap_se").row(-1)

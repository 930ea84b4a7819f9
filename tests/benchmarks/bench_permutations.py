"""The whole table's permutation test against SciPy's for one model and one metric, on simulated sessions.

SciPy's time is linear in the permutations, so by default it runs a tenth of them and is scaled up.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from scipy import stats

from netlift import estimate
from netlift.inference import Question
from netlift.inference.permutation.distributions import tally
from netlift.inference.threads import thread_count
from tests.inference.permuting import permutation_inputs

SESSIONS, STRATA, MODELS, METRICS, PERMUTATIONS = 100_000, 24, 10, 8, 10_000
TARGET = 1 / 10


def timed(work: Callable[[], object]) -> tuple[float, float]:
    wall, processor = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - processor


def few_values(frame: pl.DataFrame, outcome: str) -> None:
    """Random tables against shuffles, for one metric of 0s and 1s."""
    binary = frame.with_columns(pl.col(outcome) > 0)
    tables, observed = permutation_inputs(binary, Question(outcomes=(outcome,), strata=("stratum",)))
    tables.draw(0, range(1))
    for name, null in (("random tables", tables), ("shuffles", replace(tables, tables=None))):
        wall, processor = timed(partial(tally, null, observed, 0, range(PERMUTATIONS)))
        print(f"one binary metric, by {name}: {wall:.2f} s ({processor:.2f} s of CPU)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scipy-permutations", type=int, default=PERMUTATIONS // 10)
    theirs = parser.parse_args().scipy_permutations
    rng = np.random.default_rng(0)
    outcomes = [f"metric_{k}" for k in range(METRICS)]
    frame = pl.DataFrame(
        {"model": rng.integers(0, MODELS, SESSIONS).astype(str), "stratum": rng.integers(0, STRATA, SESSIONS)}
        | {name: rng.normal(size=SESSIONS) for name in outcomes}
    )
    y, chosen = frame[outcomes[0]].to_numpy(), (frame["model"] == "0").to_numpy()

    def with_netlift(permutations: int = PERMUTATIONS) -> pl.DataFrame:
        return estimate(frame, outcomes=outcomes, strata=["stratum"], permutations=permutations)

    def with_scipy() -> object:
        # The cheapest form of SciPy's test: a plain difference of means, with no strata.
        return stats.permutation_test(
            (y[chosen], y[~chosen]),
            lambda a, b, axis: a.mean(axis) - b.mean(axis),
            n_resamples=theirs,
            vectorized=True,
            batch=20,
            rng=0,
        )

    first, _ = timed(lambda: with_netlift(1))
    wall, processor = timed(with_netlift)
    scipy_wall, scipy_processor = (seconds * PERMUTATIONS / theirs for seconds in timed(with_scipy))
    scaled = f", scaled up from {theirs:,} permutations" if theirs != PERMUTATIONS else ""
    print(f"{SESSIONS:,} sessions, {STRATA} strata, {PERMUTATIONS:,} permutations")
    print(f"first call, with 1 permutation and any compiling: {first:.1f} s")
    print(
        f"netlift.estimate, {MODELS} models × {METRICS} metrics, {thread_count()} threads: "
        f"{wall:.2f} s ({processor:.2f} s of CPU)"
    )
    print(f"SciPy, 1 model × 1 metric{scaled}: {scipy_wall:.2f} s ({scipy_processor:.2f} s of CPU)")
    print(f"ratio {wall / scipy_wall:.3f} ({processor / scipy_processor:.3f} in CPU time); target {TARGET}")
    few_values(frame, outcomes[0])
    if wall > TARGET * scipy_wall:
        raise SystemExit("The target was missed.")


if __name__ == "__main__":
    main()

"""CPU time and peak memory of the result tables: simulated marts, ten models, two components."""

import argparse
import resource
import time
from datetime import date, timedelta

import numpy as np
import polars as pl

from netlift.config.estimation import Estimation
from netlift.steps.results import compute_pieces, merge, plan
from netlift.workspace import bundled
from tests.studies.marts import window_of


def traffic(n: int, rng: np.random.Generator) -> dict[str, pl.DataFrame]:
    model, week = rng.integers(0, 10, n), rng.integers(0, 13, n)
    metrics = pl.read_csv(bundled("dbt_project") / "seeds/metrics.csv")["metric"]
    frame = pl.DataFrame(
        {
            "model": model.astype(str),
            "open_weight": model < 4,
            "user_key": (n / 8 * rng.random(n) ** 2).astype(int).astype(str),
            "task_category": rng.choice(["coding", "work", "chat"], n),
            "complexity": rng.choice(["low", "medium", "high"], n),
            "complexity_score": rng.random(n),
            "week": pl.Series([date(2026, 4, 6) + timedelta(weeks=w) for w in range(13)]).gather(week),
            "components": rng.choice(['{"harness": "v1"}', '{"harness": "v2"}'], n),
            "human_turns": rng.integers(1, 12, n),
        }
        | {name: np.where(rng.random(n) < 0.2, np.nan, rng.random(n) < 0.4) for name in metrics},
        nan_to_null=True,
    ).with_columns(stratum=pl.concat_str("task_category", "complexity", "week", separator="|"))
    session = np.repeat(np.arange(n), 3)
    turns = pl.DataFrame(
        {
            "session_id": session.astype(str),
            "turn": np.tile([1, 2, 3], n),
            "model": model[session].astype(str),
        }
        | {name: rng.random(3 * n) < 0.2 for name in ("confirmed", "praised", "corrected", "complained")}
        | {
            name: rng.poisson(1, 3 * n)
            for name in ("prior_failures", "prior_calls", "shell_good", "shell_bad")
        }
    )
    return {"frame": frame, "turns": turns}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=128_000)
    marts, settings = traffic(parser.parse_args().sessions, np.random.default_rng(0)), Estimation()
    began = time.process_time()
    wall = time.perf_counter()
    window = window_of(**marts)
    print(f"{time.process_time() - began:6.1f} s  making and reading the marts")
    merge(compute_pieces(window, plan(window, settings), settings), settings)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{time.process_time() - began:6.1f} s CPU, {time.perf_counter() - wall:.1f} s wall, {peak:.1f} GB")


if __name__ == "__main__":
    main()

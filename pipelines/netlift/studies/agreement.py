"""Whether the effects in live sessions agree with those on benchmarks."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy import special

from netlift.inference.question import MIN_UNITS

_KEYS = ["as_of", "window_days", "component", "scope", "metric"]


def population_agreement(comparisons: pl.DataFrame, alpha: float) -> Iterator[pl.DataFrame]:
    """Each population has its own baseline, so both are recentred on the levels that they share.

    For weights c that sum to zero, Var(Σ cᵢ μᵢ) = -½ ΣΣ cᵢ cⱼ Var(μᵢ - μⱼ), so the pairs are enough.
    """
    pairs = comparisons.select(*_KEYS, "population", "level", "other", "net_improvement", "se")
    both = pairs.filter(population="live").join(
        pairs.filter(population="benchmark"),
        on=[*_KEYS, "level", "other"],
        suffix="_benchmark",
        nulls_equal=True,
    )
    critical = -special.stdtrit(MIN_UNITS - 1, alpha / 2)
    for _, rows in both.sort(*_KEYS, "level", "other").group_by(_KEYS, maintain_order=True):
        if rows["se"].has_nulls() or rows["se_benchmark"].has_nulls():
            continue
        size = rows["level"].n_unique()
        live, benchmark, live_se, benchmark_se = (
            rows[name].to_numpy().reshape(size, size - 1)
            for name in ("net_improvement", "net_improvement_benchmark", "se", "se_benchmark")
        )
        variances = live_se**2 + benchmark_se**2
        error = np.sqrt(np.maximum(variances.sum(axis=1) / size - variances.sum() / (2 * size**2), 0))
        gap = (live - benchmark).sum(axis=1) / size
        yield (
            rows.select(*_KEYS, "level")
            .unique(maintain_order=True)
            .with_columns(
                live_improvement=live.sum(axis=1) / size,
                benchmark_improvement=benchmark.sum(axis=1) / size,
                gap=gap,
                gap_low=gap - critical * error,
                gap_high=gap + critical * error,
                agrees=np.abs(gap) <= critical * error,
                shared_levels=size,
                concordance=(1 + (np.sign(live.round(12)) * np.sign(benchmark.round(12))).mean()) / 2,
            )
        )

"""Pairwise contrasts μ(a) − μ(b), with Holm's (1979) adjustment of their p-values."""

import numpy as np
import polars as pl

from netlift.inference.arrays import Floats
from netlift.inference.contrasts import Contributions, Effects, contrast_levels
from netlift.inference.sequential import information, sequential_p

PAIRS = pl.Schema(
    dict.fromkeys(["level", "other", "metric"], pl.String())
    | dict.fromkeys(["effect", "se", "df", "ci_low", "ci_high", "p_value", "p_adjusted"], pl.Float64())
    | {"p_asymptotic": pl.Float64(), "p_sequential": pl.Float64(), "status": pl.String()}
)
# Clusters × pairs. Beyond this a pair takes the smaller of its two levels' degrees of freedom.
_LARGEST_TABLE = 200_000


def pair_levels(effects: Effects, parts: Contributions) -> Effects:
    """Each level minus each later one, in the order of `np.triu_indices`."""
    size = len(effects.levels)
    first, second = np.triu_indices(size, 1)
    contrast = np.eye(size)[:, first] - np.eye(size)[:, second]
    if len(parts.influence) * len(first) <= _LARGEST_TABLE:
        return contrast_levels(effects.terms, effects.levels, contrast)[0]
    covariance = parts.influence.T @ parts.influence
    # Under the baseline `others` the gap between two effects is the gap between the levels, stretched.
    stretch = effects.contrast[0, 0] - effects.contrast[0, 1]
    both = covariance[first, first] + covariance[second, second]
    variance = both - 2 * covariance[first, second]
    df = np.where(effects.contrast.any(axis=0), effects.df, np.inf)
    return Effects(
        effects.terms,
        effects.levels,
        contrast,
        (effects.effect[first] - effects.effect[second]) / stretch,
        np.where(variance > 1e-12 * both, variance, 0) / stretch**2,
        np.minimum(df[first], df[second]),
    )


def holm(p_values: Floats) -> Floats:
    order, adjusted = np.argsort(p_values, kind="stable"), np.ones(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def describe_pairs(pairs: Effects, names: tuple[str, ...], metric: str, alpha: float) -> pl.DataFrame:
    """Both orders of every pair. `p_adjusted` is Holm's, over the metric's pairs."""
    first, second = (pairs.levels[side] for side in np.triu_indices(len(pairs.levels), 1))
    se, p_value = pairs.standard_error(alpha), pairs.p_value(alpha)
    low, high = pairs.interval(alpha / 2)
    known = ~np.isnan(se)
    adjusted = np.ones(len(se))
    adjusted[known] = holm(p_value[known])
    sequential = sequential_p(p_value, information(pairs))
    numbers = {
        "effect": (pairs.effect, 0.0 - pairs.effect),
        "se": (se, se),
        "df": (pairs.df, pairs.df),
        "ci_low": (low, -high),
        "ci_high": (high, -low),
        "p_value": (p_value, p_value),
        "p_adjusted": (adjusted, adjusted),
        "p_asymptotic": (p_value, p_value),
        "p_sequential": (sequential, sequential),
    }
    level, other = np.concatenate([first, second]), np.concatenate([second, first])
    order = np.lexsort((other, level))
    columns = {
        "level": [names[code] for code in level[order]],
        "other": [names[code] for code in other[order]],
        "metric": [metric] * len(order),
        **{name: np.where(known, sides, np.nan).ravel()[order] for name, sides in numbers.items()},
        "status": np.where(np.tile(known, 2), "ok", "no_variance")[order].tolist(),
    }
    return pl.DataFrame(columns, nan_to_null=True)

"""The frames that a comparison returns."""

import numpy as np
import polars as pl

from netlift.inference.arrays import Floats
from netlift.inference.contrasts import Effects, level_means
from netlift.inference.overlap import Support
from netlift.inference.question import Question
from netlift.inference.sample import Sample
from netlift.inference.sequential import information, sequential_p, sequential_tail

EFFECTS = pl.Schema(
    {"level": pl.String(), "metric": pl.String(), "n": pl.Int64()}
    | dict.fromkeys(["effect", "se", "ci_low", "ci_high", "seq_low", "seq_high"], pl.Float64())
    | {"p_value": pl.Float64(), "p_adjusted": pl.Float64(), "status": pl.String(), "n_units": pl.Int64()}
    | dict.fromkeys(["df", "rate", "adjusted_rate", "baseline_rate"], pl.Float64())
    | dict.fromkeys(["effective_n", "bridged_share", "null_share"], pl.Float64())
    | {"p_asymptotic": pl.Float64(), "p_sequential": pl.Float64()}
)
NULLS = pl.Schema(
    {"level": pl.String(), "metric": pl.String(), "bin_low": pl.Float64(), "bin_high": pl.Float64()}
    | {"draws": pl.Int64(), "observed": pl.Float64()}
)


def describe(
    sample: Sample,
    question: Question,
    metric: str,
    support: Support,
    rate: Floats,
    effects: Effects | None,
) -> pl.DataFrame:
    """One metric's rows, with p-values from the t distribution."""
    size = len(sample.levels)
    status = np.array(support.status, dtype=object)
    numbers = {name: np.full(size, np.nan) for name, kind in EFFECTS.items() if kind.is_float()}
    numbers["rate"][:] = rate
    numbers["null_share"][:] = 1 - support.n / np.bincount(sample.level)
    if effects:
        errors = _errors(effects, question.alpha)
        is_baseline = ~effects.contrast.any(axis=0)
        known = ~np.isnan(errors["se"])
        status[effects.levels[~known & ~is_baseline]] = "no_variance"
        for name, values in errors.items():
            numbers[name][effects.levels] = np.where(known, values, np.nan)
        for name, values in _estimates(effects).items():
            numbers[name][effects.levels] = np.where(known | is_baseline, values, np.nan)
    labels = {"level": list(sample.levels), "metric": [metric] * size, "status": [str(s) for s in status]}
    columns = numbers | labels | {"n": support.n, "n_units": support.units}
    return pl.DataFrame({name: columns[name] for name in EFFECTS}, nan_to_null=True)


def _errors(effects: Effects, alpha: float) -> dict[str, Floats]:
    low, high = effects.interval(alpha / 2)
    seq_low, seq_high = effects.interval(sequential_tail(information(effects), alpha / 2))
    se = effects.standard_error(alpha)
    p_value = effects.p_value(alpha)
    tests = 1 if len(se) == 2 else np.count_nonzero(~np.isnan(se))
    return {
        "se": se,
        "df": effects.df,
        "ci_low": low,
        "ci_high": high,
        "seq_low": np.minimum(seq_low, low),
        "seq_high": np.maximum(seq_high, high),
        "p_value": p_value,
        "p_adjusted": np.minimum(tests * p_value, 1),
        "p_asymptotic": p_value,
        "p_sequential": sequential_p(p_value, information(effects)),
    }


def _estimates(effects: Effects) -> dict[str, Floats]:
    means = level_means(effects.terms, effects.levels)
    fits = [(term.fit, np.searchsorted(term.fit.levels, effects.levels)) for term in effects.terms]
    return {
        "effect": effects.effect,
        "adjusted_rate": means,
        "baseline_rate": means - effects.effect,
        "effective_n": np.min([fit.effective_n[own] for fit, own in fits], axis=0),
        "bridged_share": np.max([fit.cells.bridged[own] for fit, own in fits], axis=0),
    }

"""Contrasts of the levels' means, for one metric or a weighted sum of several.

Variances are sums of squared influence values, and assume independent clusters.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import iadd

import numpy as np
from scipy import special

from netlift.inference.arrays import Flags, Floats, Ints
from netlift.inference.fit import Fit
from netlift.inference.variance.degrees_of_freedom import DOMINANT_SHARE, MOST_DF, df_factor
from netlift.inference.variance.intervals import t_critical

_BISECTIONS = 10


@dataclass(frozen=True)
class Term:
    """One metric's fit, and its weight in a sum of metrics."""

    fit: Fit
    weight: float = 1.0

    def weighted_contrast(self, levels: Ints, contrast: Floats) -> Floats:
        """A contrast of `levels`, as a weighted contrast of the fit's levels, which may be more."""
        wide = np.zeros((len(self.fit.levels), contrast.shape[1]))
        wide[np.searchsorted(self.fit.levels, levels)] = self.weight * contrast
        return wide


@dataclass(frozen=True)
class Effects:
    """Estimates of `means @ contrast`, one for each column of the contrast."""

    terms: Sequence[Term]
    levels: Ints
    contrast: Floats
    effect: Floats
    variance: Floats
    df: Floats

    def errors(self, critical: Floats) -> tuple[Floats, Floats]:
        """The standard errors that apply below and above the effect. They differ for rare outcomes."""
        below, above = self.variance.copy(), self.variance.copy()
        for term in self.terms:
            weights = term.weighted_contrast(self.levels, self.contrast).T
            down, up = term.fit.margins.extra_variance(critical)
            below += (weights**2 * np.where(weights > 0, down, up)).sum(axis=1)
            above += (weights**2 * np.where(weights > 0, up, down)).sum(axis=1)
        # The corrections treat levels as independent, so in a paired design they could take away too much.
        return np.sqrt(np.maximum(below, self.variance / 4)), np.sqrt(np.maximum(above, self.variance / 4))

    def interval(self, tail: float | Floats) -> tuple[Floats, Floats]:
        """Limits that each miss with probability `tail`."""
        critical = t_critical(tail, self.df)
        below, above = self.errors(critical)
        return self.effect - critical * below, self.effect + critical * above

    def statistic(self, alpha: float) -> Floats:
        """The effect in standard errors, beyond the critical value just when the interval excludes zero."""
        below, above = self.errors(t_critical(alpha / 2, self.df))
        error = np.where(self.effect > 0, below, above)
        return self.effect / np.where(error > 0, error, np.inf)

    def p_value(self, alpha: float) -> Floats:
        """Below `alpha`, it is twice the tail at which the interval just reaches zero."""
        t = np.abs(self.statistic(alpha))
        # The errors of rare and skewed outcomes grow with the critical value.
        start = t_critical(alpha / 2, self.df)
        if (t > start).any() and any(
            term.fit.margins.any_rare or term.fit.margins.tails for term in self.terms
        ):
            low, high = start, np.maximum(2 * t, start)
            for _ in range(_BISECTIONS):
                middle = np.sqrt(low * high)
                excludes = np.abs(self.effect) > middle * np.where(self.effect > 0, *self.errors(middle))
                low, high = np.where(excludes, middle, low), np.where(excludes, high, middle)
            t = np.where(t > start, low, t)
        return np.asarray(2 * special.stdtr(self.df, -t))

    def standard_error(self, alpha: float) -> Floats:
        """NaN where the outcomes never vary."""
        if not self.has_no_variance.any():
            return np.sqrt(self.variance)
        # A level that always fails against one that never does has no residuals, yet a score interval.
        margins = [term.fit.margins for term in self.terms]
        separated = any(np.ptp(each.mean) and not each.outcome_variance.any() for each in margins)
        low, high = self.interval(alpha / 2)
        scored = (high - low) / (2 * t_critical(alpha / 2, self.df))
        fallback = np.where(separated & (scored > 0), scored, np.nan)
        return np.where(self.has_no_variance, fallback, np.sqrt(self.variance))

    @property
    def has_no_variance(self) -> Flags:
        """Where the residual variance is zero, up to rounding."""
        span = sum(abs(term.weight) * term.fit.margins.span for term in self.terms)
        return np.asarray(self.variance <= (1e-11 * span) ** 2)


@dataclass(frozen=True)
class Contributions:
    """Clusters × contrasts: each cluster's influence value."""

    influence: Floats
    inflation: Floats  # per cluster, from the correction for leverage; 0 for one with no measured row


def baseline_weights(baseline: str | tuple[str, ...], in_baseline: Flags, traffic: Floats) -> Floats:
    """Levels × levels: column m holds the weights of the levels in m's baseline."""
    size = len(traffic)
    if baseline == "others":
        return (1 - np.eye(size)) / (size - 1)
    weights = in_baseline if in_baseline.any() else traffic if baseline == "traffic" else np.ones(size)
    return np.tile((weights / weights.sum())[:, None], size)


def level_means(terms: Sequence[Term], levels: Ints) -> Floats:
    return np.asarray(
        sum(term.fit.means @ term.weighted_contrast(levels, np.eye(len(levels))) for term in terms)
    )


def contrast_levels(terms: Sequence[Term], levels: Ints, contrast: Floats) -> tuple[Effects, Contributions]:
    """Influences add up across metrics, so a sum's variance includes their covariance.

    The degrees of freedom are Satterthwaite's under the working model, unless a few clusters dominate. They
    are Welch's for two independent samples, and one less than the number of pairs in a paired design.
    """
    weighted = [(term.fit, term.weighted_contrast(levels, contrast)) for term in terms]
    influence = reduce(iadd, (fit.influence @ weights for fit, weights in weighted))
    inflation = np.max([term.fit.working_model.inflation for term in terms], axis=0)
    clusters = int(np.count_nonzero(inflation))
    fit, weights = weighted[int(np.argmax([abs(term.weight) for term in terms]))]
    if fit.df is not None:
        share = weights**2 / fit.effective_n[:, None]
        df = share.sum(axis=0) / np.maximum((1 / fit.df) @ share, 1e-300)
    else:
        share = reduce(iadd, (each.working_model.expected(each.cells.to_means @ w) for each, w in weighted))
        share /= np.maximum(np.einsum("gc->c", share), 1e-300)
        df = 1 / np.maximum(np.einsum("g,gc,gc->c", inflation, share, share), 1e-300)
        few = np.flatnonzero((df < MOST_DF) & fit.margins.grouped)
        for k in few[share[:, few].max(axis=0) > DOMINANT_SHARE].tolist():
            df[k] = min(
                max(df[k], 1) * df_factor(fit.working_model, fit.cells.to_means @ weights[:, k]), MOST_DF
            )
    df = np.clip(df, 1, clusters - 1)
    effect = level_means(terms, levels) @ contrast
    effects = Effects(terms, levels, contrast, effect, np.einsum("gc,gc->c", influence, influence), df)
    return effects, Contributions(influence, inflation)

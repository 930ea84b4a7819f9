"""Anytime-valid inference for two arms: confidence sequences, and the sample-ratio test.

The estimand is treated minus control, averaged over the strata by their precision. The bounds hold however
often the data are looked at. They assume independent clusters, and no confounding inside a stratum.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from netlift.inference.arrays import Flags, Floats, Ints

# The information at which the mixture is centred: that of 100 units, split evenly.
_MIXTURE = 25.0
# Dirichlet priors for gross, moderate and slight mismatches.
_CONCENTRATIONS = np.array([2.0, 100.0, 5000.0])[:, None]
_PSEUDO_EVENTS = 2


@dataclass(frozen=True)
class Rows:
    """Two arms' rows. Strata and clusters are numbered from 0."""

    treated: Flags
    stratum: Ints
    cluster: Ints
    weight: Floats
    covariate: Floats | None = None


@dataclass(frozen=True)
class Gap:
    """Treated minus control."""

    effect: float
    se: float
    df: float
    # In units of one row's precision: n/4 for n independent rows, split evenly.
    information: float
    # The clusters of the smaller arm, in strata that hold both arms.
    clusters: int

    def radius(self, alpha: float, growth: float = 1) -> float:
        """The one-sided half-width of the confidence sequence, with `growth` times the data.

        The one-sided normal mixture of Waudby-Smith et al., "Time-uniform central limit theory and
        asymptotic confidence sequences" (2024), moved to the t distribution.
        """
        r = growth * self.information / _MIXTURE
        boundary = math.sqrt(2 * (1 + 1 / r) * math.log(1 + math.sqrt(1 + r) / (2 * alpha)))
        tail = special.ndtr(-min(boundary, 30))
        return float(-special.stdtrit(self.df * growth, tail)) * self.se / math.sqrt(growth)

    @property
    def p_value(self) -> float:
        """The one-sided p-value for a negative effect, at a single look."""
        return float(special.stdtr(self.df, self.effect / self.se))


@dataclass(frozen=True)
class GapFit:
    """A gap with each cluster's influence value, so that several can be added up with their covariance."""

    effect: float
    influence: Floats
    # The variance for independent rows of equal variance. It is a floor, as a small arm may vary little.
    pooled: float
    # Added for extreme outcomes that neither arm has had yet, so that no events do not give zero width.
    rare_event_variance: float
    df: float
    information: float
    clusters: int

    @property
    def gap(self) -> Gap:
        seen = max(float(self.influence @ self.influence), self.pooled)
        design_effect = seen / self.pooled if self.pooled > 1e-18 else 1
        se = math.sqrt(max(seen + self.rare_event_variance, 1e-24))
        return Gap(self.effect, se, self.df, self.information / design_effect, self.clusters)


def fit_gap(rows: Rows, outcome: Floats) -> GapFit | None:
    """The least-squares gap inside strata, with cluster-robust errors. None if no stratum has both arms.

    Each stratum counts by its precision, so the estimate's error grows like a random walk whatever the
    traffic split, as the mixture assumes. It is causal if, inside a stratum, the arm is as good as random.
    """
    size, known = int(rows.cluster.max(initial=0)) + 1, ~np.isnan(outcome)
    cells = np.bincount(2 * rows.stratum + rows.treated, known, 2 * int(rows.stratum.max(initial=0)) + 2)
    shared = cells.reshape(-1, 2).min(axis=1) > 0
    keep = known & shared[rows.stratum]
    if not keep.any():
        return None
    treated, stratum, cluster, w = (
        rows.treated[keep],
        rows.stratum[keep],
        rows.cluster[keep],
        rows.weight[keep],
    )
    totals = np.maximum(np.bincount(stratum, w), 1e-300)

    def centred(values: Floats) -> Floats:
        return np.asarray(values - (np.bincount(stratum, w * values) / totals)[stratum])

    t, y = centred(treated.astype(float)), centred(outcome[keep])
    if rows.covariate is not None and (spread := (w * (x := centred(rows.covariate[keep]))) @ x) > 1e-9:
        t, y = t - x * ((w * x) @ t) / spread, y - x * ((w * x) @ y) / spread
    if (precision := (w * t) @ t) < 1e-9:
        return None
    k = w * t / precision
    effect = float(k @ y)
    residual = y - effect * t
    residual_variance = (w * residual) @ residual / w.sum() * len(y) / max(len(y) - int(shared.sum()) - 1, 1)
    own = np.bincount(cluster, k * k, size)
    leverage = np.bincount(cluster, k * t, size).clip(0, 0.9)
    share = np.bincount(cluster, k, size) ** 2 + own
    arms = [int(np.count_nonzero(np.bincount(cluster[side]))) for side in (treated, ~treated)]
    span = max(float(np.ptp(outcome[keep])), 1)
    return GapFit(
        effect=effect,
        influence=np.bincount(cluster, k * residual, size) / np.sqrt(1 - leverage),
        pooled=float(own.sum() * residual_variance),
        rare_event_variance=_PSEUDO_EVENTS * span**2 * sum(1 / count**2 for count in arms),
        df=max(float(share.sum() ** 2 / (share @ share)) - 1, 1),
        information=float(1 / own.sum()),
        clusters=min(arms),
    )


def cluster_cap_weights(cluster: Ints, treated: Flags, most: int) -> Floats:
    """Weights under which no cluster counts for more than `most` rows of an arm."""
    cell = 2 * cluster + treated
    return np.minimum(1, most / np.bincount(cell)[cell])


def combine(terms: Sequence[tuple[float, GapFit]]) -> GapFit:
    """A weighted sum of gaps on the same rows, with their covariance."""
    fits = [fit for _, fit in terms]
    main = max(terms, key=lambda term: term[0] ** 2 * term[1].pooled)[1]
    influence = np.sum([weight * fit.influence for weight, fit in terms], axis=0)
    apart = sum(weight**2 * float(fit.influence @ fit.influence) for weight, fit in terms)
    together = float(influence @ influence) / apart if apart > 1e-24 else 1
    return GapFit(
        effect=sum(weight * fit.effect for weight, fit in terms),
        influence=influence,
        pooled=together * sum(weight**2 * fit.pooled for weight, fit in terms),
        rare_event_variance=sum(weight**2 * fit.rare_event_variance for weight, fit in terms),
        df=main.df,
        information=main.information,
        clusters=max(fit.clusters for fit in fits),
    )


def mismatch_evidence(counts: Sequence[int], shares: Sequence[float]) -> float:
    """The log Bayes factor against the planned shares. If they hold, P(it ever exceeds -ln p) ≤ p.

    The Dirichlet-multinomial test of Lindon and Malek, "Anytime-valid inference for multinomial count
    data" (2022). The factors of successive phases multiply.
    """
    n, p = np.asarray(counts, float), np.asarray(shares, float) / math.fsum(shares)
    prior = _CONCENTRATIONS * p
    marginal = (special.gammaln(prior + n) - special.gammaln(prior)).sum(axis=1) - (
        special.gammaln(prior.sum(axis=1) + n.sum()) - special.gammaln(prior.sum(axis=1))
    )
    return float(np.logaddexp.reduce(marginal) - math.log(len(marginal)) - n @ np.log(p))

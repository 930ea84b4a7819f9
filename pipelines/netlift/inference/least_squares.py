"""The least-squares gap between two groups, quick enough for the many windows that alerts scan."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from netlift.inference.arrays import Flags, Floats, Ints, mean_by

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
    # The clusters of the smaller arm, in strata that hold both arms.
    clusters: int = 0

    @property
    def p_value(self) -> float:
        """The one-sided p-value for a negative effect, at a single look."""
        return float(special.stdtr(self.df, self.effect / self.se))


def fit_gap(rows: Rows, outcome: Floats) -> Gap | None:
    """The least-squares gap inside strata, with cluster-robust errors. None if no stratum has both arms.

    Each stratum counts by its precision.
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
    influence = np.bincount(cluster, k * residual, size) / np.sqrt(1 - leverage)
    # The variance for independent rows of equal variance is a floor, as a small arm may vary little.
    variance = max(float(influence @ influence), float(own.sum() * residual_variance))
    # Extreme outcomes that neither arm has had yet, so that no events do not give zero width.
    variance += _PSEUDO_EVENTS * span**2 * sum(1 / count**2 for count in arms)
    return Gap(effect, math.sqrt(variance), max(float(share.sum() ** 2 / (share @ share)) - 1, 1), min(arms))


def day_variance(values: Floats, day: Ints) -> tuple[float, int]:
    """The variance of the days' true means, by one-way analysis of variance, and the number of days."""
    sizes, rows = np.bincount(day), len(values)
    if not 1 < len(sizes) < rows:
        return 0.0, len(sizes)
    means = np.bincount(day, values) / sizes
    within = ((values - means[day]) ** 2).sum() / (rows - len(sizes))
    excess = sizes @ (means - values.mean()) ** 2 - (len(sizes) - 1) * within
    return max(float(excess / (rows - sizes @ sizes / rows)), 0.0), len(sizes)


def equal_means_p(values: Floats, group: Ints) -> float:
    """The F test of a one-way analysis of variance. 1 if there is nothing to test."""
    groups = int(group.max(initial=0)) + 1
    if groups < 2 or len(values) <= groups or not np.ptp(values):
        return 1.0
    means = mean_by(group, values, np.ones(len(values)))[group]
    between, within = ((means - values.mean()) ** 2).sum(), ((values - means) ** 2).sum()
    ratio = between / (groups - 1) / max(within / (len(values) - groups), 1e-12)
    return float(special.fdtrc(groups - 1, len(values) - groups, ratio))


def cluster_cap_weights(cluster: Ints, treated: Flags, most: int) -> Floats:
    """Weights under which no cluster counts for more than `most` rows of an arm."""
    cell = 2 * cluster + treated
    return np.minimum(1, most / np.bincount(cell)[cell])

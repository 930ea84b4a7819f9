"""Positivity: which levels have enough data, in shared strata, to be compared on one metric."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from netlift.inference.arrays import Flags, Ints, number
from netlift.inference.question import MIN_UNITS
from netlift.inference.sample import Sample

# Many sessions from one or two users show nothing of how users differ.
MIN_CLUSTERS = 5


@dataclass(frozen=True)
class Support:
    """Per level: its measured rows, their assigned units, and `ok` or why it cannot be compared."""

    n: Ints
    units: Ints
    status: tuple[str, ...]

    @property
    def ok(self) -> Ints:
        return np.flatnonzero(np.array(self.status) == "ok")


def find_support(sample: Sample, measured: Flags, in_baseline: Ints, min_units: int = MIN_UNITS) -> Support:
    """Levels are compared if they have enough units and share strata, if only through other such levels."""
    size = len(sample.levels)
    level = sample.level[measured]
    n = np.bincount(level, minlength=size)
    units, clusters = (
        np.bincount(level[number(group[measured], level)[1]], minlength=size)
        for group in (sample.unit, sample.cluster)
    )
    enough = (units >= min_units) & (clusters >= MIN_CLUSTERS)
    status = np.full(size, "insufficient_data", dtype=object)
    if enough.sum() == 1 and enough[in_baseline].all():
        status[enough] = "single_level"
    elif enough.any() and enough[in_baseline].all():
        status[enough] = "no_overlap"
        group = _linked(sample.stratum[measured][enough[level]], level[enough[level]], size)
        main = group == group[in_baseline[0] if len(in_baseline) else _busiest(group, n * enough)]
        if main.sum() > 1 and main[in_baseline].all():
            status[main] = "ok"
    return Support(n, units, tuple(status))


def _linked(stratum: Ints, level: Ints, size: int) -> Ints:
    first = number(stratum, level)[1]
    stratum, level = stratum[first], level[first]
    seen = sparse.csr_array((np.ones(len(level)), (stratum, level)), shape=(stratum.max() + 1, size))
    return np.asarray(connected_components(seen.T @ seen, directed=False)[1], np.int64)


def _busiest(group: Ints, n: Ints) -> int:
    """A level of the group that has most rows, among those with something to compare."""
    members = np.bincount(group)
    rows = np.bincount(group, n)
    return int(np.argmax((rows * (members > 1))[group]))

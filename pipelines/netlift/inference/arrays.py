"""Array types, and sums by group."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


def sum_by(group: Ints, values: Floats, size: int = 0) -> Floats:
    """The sum of the values in each group. Groups count from 0."""
    return np.bincount(group, values, size).astype(np.float64, copy=False)


def mean_by(group: Ints, values: Floats, weight: Floats) -> Floats:
    """The weighted mean in each group, and 0 in an empty one."""
    total = sum_by(group, weight)
    return sum_by(group, values * weight) / np.where(total > 0, total, 1)


def level_shares(level: Ints, stratum: Ints, weight: Floats) -> Floats:
    """Rows × levels: each level's share of the row's stratum."""
    by_stratum = [mean_by(stratum, 1.0 * (level == m), weight) for m in range(level.max() + 1)]
    return np.column_stack(by_stratum)[stratum]


def number(*keys: Ints) -> tuple[Ints, Ints]:
    """Numbers the distinct combinations in sorted order: each row's number, and each number's first row."""
    combined = keys[0]
    for key in keys[1:]:
        combined = combined * (key.max(initial=0) + 1) + key
    rows, span = len(combined), combined.max(initial=0) + 1
    if span <= 4 * rows and combined.min() >= 0:
        # Counting is several times quicker than sorting.
        first = np.full(span, rows)
        np.minimum.at(first, combined, np.arange(rows))
        present = first < rows
        return (np.cumsum(present) - 1)[combined], first[present]
    _, first, codes = np.unique(combined, return_index=True, return_inverse=True)
    return codes, first


def nested(inner: Ints, outer: Ints) -> bool:
    """Whether each group of `inner` lies in one group of `outer`."""
    home = np.zeros(inner.max(initial=0) + 1, np.int64)
    home[inner] = outer
    return bool((home[inner] == outer).all())

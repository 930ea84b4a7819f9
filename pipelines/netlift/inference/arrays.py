"""Array types, and sums by group."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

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


def summing(group: Ints, weight: Floats | None = None, size: int = 0) -> sparse.csr_array:
    """Groups × rows. Its product with any values is their weighted sum in each group."""
    rows = len(group)
    layout = group.astype(np.int32), np.arange(rows + 1, dtype=np.int32)
    shape = size or int(group.max(initial=-1)) + 1, rows
    return sparse.csc_array((np.ones(rows) if weight is None else weight, *layout), shape=shape).tocsr()


def with_values(matrix: sparse.csr_array, values: Floats) -> sparse.csr_array:
    """The matrix with other values in the places of its own."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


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
        present = np.flatnonzero(first < rows)
        earliest = first[present]
        first[present] = np.arange(len(present))
        return first[combined], earliest
    order = np.argsort(combined)
    ordered = combined[order]
    is_new = np.ones(rows, bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    codes = np.empty(rows, np.int64)
    codes[order] = np.cumsum(is_new) - 1
    # A stable sort would put each first row first, and takes several times as long.
    return codes, np.minimum.reduceat(order, np.flatnonzero(is_new))


def nested(inner: Ints, outer: Ints) -> bool:
    """Whether each group of `inner` lies in one group of `outer`."""
    home = np.zeros(inner.max(initial=0) + 1, np.int64)
    home[inner] = outer
    return bool((home[inner] == outer).all())

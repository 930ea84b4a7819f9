"""Drawing null distributions in batches, and counting the draws that are as extreme as the observed one.

A p-value counts the observed value as one draw (Phipson and Smyth, 2010). Adjusted p-values use the maximum
statistic over the levels (Westfall and Young, 1993).
"""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import special

from netlift.inference.arrays import Flags, Floats, Ints, Singles
from netlift.inference.permutation.kernels import (
    LANES,
    TILE_GROUPS,
    TILE_WIDTH,
    flip_sums,
    shuffle_moments,
    table_moments,
)
from netlift.inference.threads import thread_count

_Number = TypeVar("_Number", np.float32, np.float64)

BIN_EDGES = np.linspace(-6, 6, 49)
_BATCH = 512
# A statistic with no variance behind it is rounding error. Beyond this they all tie.
_LARGEST = 100
# Single precision must not break a tie with the observed value.
_TIE = 1e-4
# Drawing one count of a table takes about as long as shuffling this many units.
_UNITS_PER_COUNT = 70
_FEW_VALUES = 8


@dataclass(frozen=True)
class RandomTables:
    """Strata × metrics × values. With few values, a shuffle is a random table with fixed margins."""

    values: Floats
    counts: Ints
    log_factorial: Floats

    @classmethod
    def count(
        cls, scores: Singles, metrics: int, first_cell: Ints, first_unit: Ints
    ) -> "RandomTables | None":
        """None where shuffling is quicker."""
        edges = first_unit[first_cell]
        draws = (len(first_unit) - 1) * metrics
        most = min(1 + edges[-1] // (draws * _UNITS_PER_COUNT), _FEW_VALUES)
        if most < 2:
            return None
        values = np.zeros((len(edges) - 1, metrics, most))
        counts = np.zeros(values.shape, np.int64)
        for stratum, metric in np.ndindex(values.shape[:2]):
            own = scores[metric // LANES, edges[stratum] : edges[stratum + 1], metric % LANES]
            found, times = np.unique(own, return_counts=True)
            if len(found) > most:
                return None
            values[stratum, metric, : len(found)], counts[stratum, metric, : len(found)] = found, times
        used = np.flatnonzero(counts.any(axis=(0, 1)))
        log_factorial = special.gammaln(np.arange(np.diff(edges).max() + 1) + 1.0)
        return cls(values.take(used, axis=2), counts.take(used, axis=2), log_factorial)


@dataclass(frozen=True)
class Shuffles:
    """Units change levels inside their stratum. The statistic is Welch's, for a contrast of cells."""

    scores: Singles  # blocks × units × lanes, in order of cell
    totals: Floats  # strata × blocks × (the sums of the scores, then of their squares)
    first_cell: Ints  # of each stratum, and then the number of cells
    first_unit: Ints  # of each cell, and then the number of units
    coefficients: Singles  # blocks × cells × levels × lanes
    metrics: int
    tables: RandomTables | None
    # Blocks × levels × lanes. A statistic's variance lies between these.
    least_variance: Floats | float = 1e-20
    most_variance: Floats | float = np.inf

    @classmethod
    def arrange(cls, scores: Floats, cell: Ints, stratum: Ints, coefficients: Singles) -> "Shuffles":
        """From units × metrics, each unit's cell, each cell's stratum, and cells × levels × metrics.

        The scores must be centred in each stratum.
        """
        size = np.bincount(cell)
        cells = np.lexsort((size, stratum))
        scale = np.sqrt((scores**2).mean(axis=0))
        blocks = _in_blocks(
            (scores / np.where(scale > 0, scale, 1))[np.argsort(np.argsort(cells)[cell], kind="stable")]
        )
        first_unit = np.concatenate([[0], np.cumsum(size[cells])])
        first_cell = np.concatenate([[0], np.cumsum(np.bincount(stratum))])
        starts = first_unit[first_cell[:-1]]
        sums = [np.add.reduceat(power, starts, axis=1, dtype=np.float64) for power in (blocks, blocks**2)]
        totals = np.ascontiguousarray(np.concatenate(sums, axis=2).swapaxes(0, 1))
        metrics = scores.shape[1]
        tables = RandomTables.count(blocks, metrics, first_cell, first_unit)
        return cls(blocks, totals, first_cell, first_unit, _in_blocks(coefficients[cells]), metrics, tables)

    def with_variance_bounds(self, rare: Flags, nearly_constant: Flags) -> "Shuffles":
        """Bounds these metrics' variances by the pooled variance of the strata.

        A small level often draws no event of a rare outcome, and so no variance. Its huge statistic would
        then be the maximum in many permutations, and no other level could ever be significant. So it keeps
        at least half the pooled variance. Where nearly all rows have one value, it takes the pooled variance
        alone: that is the score test, which matches the score interval.
        """
        per_unit = self.totals[:, :, LANES:] / np.diff(self.first_unit[self.first_cell])[:, None, None]
        per_cell = (
            np.repeat(per_unit, np.diff(self.first_cell), axis=0) / np.diff(self.first_unit)[:, None, None]
        )
        pooled = np.einsum("bclk,bclk,cbk->blk", self.coefficients, self.coefficients, per_cell)
        floor = _in_blocks(np.where(nearly_constant, 1, 0.5 * rare))[:, None]
        least = pooled * floor + 1e-20
        return replace(self, least_variance=least, most_variance=np.where(floor == 1, least, np.inf))

    def observed(self) -> Floats:
        """Levels × metrics."""
        return np.asarray(self._run(0, range(1), shuffled=False)[0])

    def draw(self, seed: int, permutations: range) -> Floats:
        """Permutations × levels × metrics."""
        return self._run(seed, permutations, shuffled=True)

    def _run(self, seed: int, permutations: range, shuffled: bool) -> Floats:
        blocks, _, levels, _ = self.coefficients.shape
        out = np.zeros((len(permutations), blocks, levels, 2, LANES))
        layout = self.first_cell, self.first_unit, self.coefficients, np.uint64(seed), permutations.start
        sums, rest = np.empty((2, 2 * LANES))
        if shuffled and (tables := self.tables):
            left = np.empty_like(tables.counts[0])
            table_moments(tables.values, tables.counts, tables.log_factorial, *layout, left, sums, out)
        else:
            largest = np.diff(self.first_unit[self.first_cell]).max()
            words = np.empty(largest // 2 + 1, np.uint64)
            scratch = np.empty(largest, np.uint32), words, words.view(np.uint32), sums, rest
            shuffle_moments(self.scores, self.totals, *layout, shuffled, *scratch, out)
        variance = np.clip(out[..., 1, :], self.least_variance, self.most_variance)
        statistic = np.clip(out[..., 0, :] / np.sqrt(variance), -_LARGEST, _LARGEST)
        return np.asarray(
            statistic.swapaxes(1, 2).reshape(len(permutations), levels, -1)[..., : self.metrics]
        )


@dataclass(frozen=True)
class Flips:
    """Clusters' contributions change sign. The statistic is their sum over their root sum of squares."""

    parts: Singles  # blocks × clusters × columns, padded to whole tiles. The columns are levels × metrics.
    levels: int
    metrics: int

    @classmethod
    def arrange(cls, parts: Singles) -> "Flips":
        """From clusters × levels × metrics."""
        flat = np.pad(parts.reshape(len(parts), -1), ((0, -len(parts) % (4 * TILE_GROUPS)), (0, 0)))
        scale = np.sqrt(np.einsum("ij,ij->j", flat, flat, dtype=np.float64))
        flat /= np.where(scale > 0, scale, 1)
        return cls(_in_blocks(flat, TILE_WIDTH), parts.shape[1], parts.shape[2])

    def observed(self) -> Floats:
        return np.asarray(self._unblocked(self.parts.sum(axis=1, keepdims=True, dtype=np.float64))[0])

    def draw(self, seed: int, permutations: range) -> Floats:
        out = _aligned((len(self.parts), len(permutations), TILE_WIDTH), np.float64)
        table = _aligned((TILE_GROUPS, 16, TILE_WIDTH), np.float64)
        picks = np.empty((len(permutations), TILE_GROUPS), np.uint8)
        flip_sums(self.parts, np.uint64(seed), permutations.start, table, picks, out)
        return self._unblocked(out)

    def _unblocked(self, sums: Floats) -> Floats:
        flat = sums.swapaxes(0, 1).reshape(sums.shape[1], -1)
        return flat[:, : self.levels * self.metrics].reshape(-1, self.levels, self.metrics)


@dataclass(frozen=True)
class Tally:
    """Counts, as levels × metrics. They are whole numbers, so batches add up exactly, in any order."""

    permutations: int
    hits: Ints  # as extreme as observed
    family_hits: Ints  # draws in which any level of the metric was as extreme
    histogram: Ints  # with a last axis for the bins of BIN_EDGES

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.permutations + other.permutations,
            self.hits + other.hits,
            self.family_hits + other.family_hits,
            self.histogram + other.histogram,
        )

    @property
    def p_value(self) -> Floats:
        return (1 + self.hits) / (1 + self.permutations)

    @property
    def p_adjusted(self) -> Floats:
        return (1 + self.family_hits) / (1 + self.permutations)


def tally(
    null: Shuffles | Flips, observed: Floats, seed: int, permutations: range, threads: int | None = None
) -> Tally:
    """Counts a run of consecutive permutations, two-sided."""
    threshold = np.abs(observed) * (1 - _TIE) - _TIE
    bins = len(BIN_EDGES) - 1
    offsets = bins * np.arange(observed.size).reshape(observed.shape)

    def count(first: int) -> Tally:
        draws = null.draw(seed, permutations[first : first + _BATCH])
        size = np.abs(draws)
        slot = np.clip((draws - BIN_EDGES[0]) / (BIN_EDGES[1] - BIN_EDGES[0]), 0, bins - 1).astype(np.int64)
        return Tally(
            len(draws),
            (size >= threshold).sum(axis=0),
            (size.max(axis=1, keepdims=True) >= threshold).sum(axis=0),
            np.bincount((slot + offsets).ravel(), minlength=observed.size * bins).reshape(
                *observed.shape, bins
            ),
        )

    with ThreadPoolExecutor(threads or thread_count()) as pool:
        return reduce(add, pool.map(count, range(0, len(permutations), _BATCH)))


def _in_blocks(values: Floats | Singles, width: int = LANES) -> Singles:
    """Cuts the last axis into blocks, which become the first axis."""
    padded = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, -values.shape[-1] % width)])
    blocks = np.moveaxis(padded.reshape(*values.shape[:-1], -1, width), -2, 0)
    aligned = _aligned(blocks.shape, np.float32)
    aligned[...] = blocks
    return aligned


def _aligned(shape: tuple[int, ...], kind: type[_Number]) -> NDArray[_Number]:
    """Zeros. NumPy aligns to 16 bytes, which would leave half the vectors across two cache lines."""
    size = math.prod(shape)
    room = np.zeros(size + LANES, kind)
    skip = -room.ctypes.data // room.itemsize % LANES
    return room[skip : skip + size].reshape(shape)

"""Hashed n-grams of words, characters and concepts. No text can be read back from their weights."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar, cast
from zlib import crc32

import numpy as np
import polars as pl
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import csr_array

BUCKETS = 1 << 19
# Features of a message's surroundings have columns of their own, past those of the message. So weights that
# were fitted without them, as in a team's older refit, keep their meaning.
COLUMNS = BUCKETS + (1 << 17)
_SPACE, _FIRST_IDEOGRAPH = 32, 0x3000
_Function = TypeVar("_Function", bound=Callable[..., Any])


def _compiled(function: _Function) -> _Function:
    return cast(_Function, njit(cache=True, nogil=True)(function))


def bucket(name: str) -> int:
    return crc32(name.encode()) % BUCKETS


def ngrams(
    texts: pl.Series, name: str, unit: Literal["word", "character"], sizes: range, *, gap: int = 0
) -> csr_array:
    """Marks the n-grams of each text, and the pairs of units with up to `gap` others between them.

    A character of Chinese or Japanese counts as a word. The start and end of the text count as units.
    """
    points = np.frombuffer("".join(texts.to_list()).encode("utf-32-le"), np.uint32)
    ends = texts.str.len_chars().to_numpy().astype(np.int64).cumsum()
    columns, starts = _hashed(points, ends, bucket(name), unit == "word", sizes.start, sizes.stop, gap)
    return csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(texts), COLUMNS))


def as_surroundings(block: csr_array) -> csr_array:
    """The same features, moved to the columns of the surroundings."""
    return csr_array((block.data, BUCKETS + block.indices % (COLUMNS - BUCKETS), block.indptr), block.shape)


@_compiled
def _mixed(state: int, value: int) -> int:
    state = ((state * 31 + value + 1) & 0xFFFFFFFF) * 0x2C1B3C6D & 0xFFFFFFFF
    return state ^ (state >> 15)


@_compiled
def _units(points: NDArray[np.uint32], by_word: bool, units: NDArray[np.int64]) -> int:
    units[0], count, last = 0, 1, _SPACE
    for place in range(len(points)):
        point = int(points[place])
        if not by_word:
            if point != _SPACE or last != _SPACE:
                units[count], count = point, count + 1
        elif point != _SPACE:
            if last == _SPACE or point >= _FIRST_IDEOGRAPH:
                units[count], count = 0, count + 1
            units[count - 1] = _mixed(units[count - 1], point)
        last = point
    units[count] = 1
    return count + 1


@_compiled
def _hashed(
    points: NDArray[np.uint32],
    ends: NDArray[np.int64],
    salt: int,
    by_word: bool,
    low: int,
    high: int,
    gap: int,
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    columns = np.empty((len(points) + 2 * len(ends)) * (high - low + gap), np.int32)
    starts, seen_in = np.zeros(len(ends) + 1, np.int32), np.full(BUCKETS, -1, np.int32)
    units, filled, begin = np.empty(len(points) + 2, np.int64), 0, 0
    for row in range(len(ends)):
        count = _units(points[begin : ends[row]], by_word, units)
        for first in range(count):
            state = salt
            for size in range(1, min(max(high, gap + 3), count - first + 1)):
                unit = units[first + size - 1]
                state = _mixed(state, unit)
                whole = state % BUCKETS if low <= size < high else -1
                pair = _mixed(_mixed(salt + 1, units[first]), unit) % BUCKETS if 2 < size < gap + 3 else -1
                for column in (whole, pair):
                    if column >= 0 and seen_in[column] != row:
                        seen_in[column], columns[filled] = row, column
                        filled += 1
        starts[row + 1], begin = filled, ends[row]
    return columns[:filled], starts

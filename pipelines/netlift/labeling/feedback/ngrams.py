"""Hashed n-grams of words, characters and concepts. No text can be read back from their weights."""

from typing import Literal
from zlib import crc32

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from netlift.labeling.feedback.preprocessing import distinct

BUCKETS = 1 << 19
# Features of a message's surroundings have columns of their own, past those of the message. So weights that
# were fitted without them, as in a team's older refit, keep their meaning.
COLUMNS = BUCKETS + (1 << 17)
_SPACE, _FIRST_IDEOGRAPH = 32, 0x3000
# Texts are hashed a few at a time, so that the arrays stay in the processor's cache.
_CHUNK_CHARACTERS = {"character": 30_000, "word": 300_000}
_Hashes = NDArray[np.uint32]


def bucket(name: str) -> int:
    return crc32(name.encode()) % BUCKETS


def ngrams(
    texts: pl.Series, name: str, unit: Literal["word", "character"], sizes: range, *, gap: int = 0
) -> csr_array:
    """Marks the n-grams of each text, and the pairs of units with up to `gap` others between them.

    A character of Chinese or Japanese counts as a word. The start and end of the text count as units.
    """
    if texts.is_empty():
        return csr_array((0, COLUMNS), dtype=np.float32)
    texts, places = distinct(texts)
    counts = (texts.str.len_chars().cum_sum() // _CHUNK_CHARACTERS[unit]).rle().struct.field("len")
    chunks = (texts.slice(end - count, count) for end, count in zip(counts.cum_sum(), counts, strict=True))
    blocks = [_marks(*_units(chunk, by_word=unit == "word"), bucket(name), sizes, gap) for chunk in chunks]
    return vstack(blocks, format="csr")[places]


def as_surroundings(block: csr_array) -> csr_array:
    """The same features, moved to the columns of the surroundings."""
    return csr_array((block.data, BUCKETS + block.indices % (COLUMNS - BUCKETS), block.indptr), block.shape)


def _marks(units: _Hashes, ends: NDArray[np.intp], salt: int, sizes: range, gap: int) -> csr_array:
    rows = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0))
    # How many units its text has from each unit on.
    left = ends[rows] - np.arange(len(units))
    state = np.full_like(units, salt)
    pair_state = _mixed(state + np.uint32(1), units)
    hashes, fits = [], []
    for size in range(1, max(sizes.stop, gap + 3 if gap else 0)):
        last = np.roll(units, 1 - size)
        state = _mixed(state, last)
        found = [state] * (size in sizes) + ([_mixed(pair_state, last)] if 2 < size < gap + 3 else [])
        hashes += found
        fits += [left >= size] * len(found)
    within = np.flatnonzero(np.stack(fits, axis=1))
    rows, columns = rows[within // len(fits)], np.stack(hashes, axis=1).ravel()[within] % np.uint32(BUCKETS)
    is_new = _first_of_each(rows, columns)
    starts = np.searchsorted(rows[is_new], np.arange(len(ends) + 1)).astype(np.int32)
    marks = (np.ones(starts[-1], np.float32), columns[is_new].astype(np.int32), starts)
    return csr_array(marks, shape=(len(ends), COLUMNS))


def _mixed(state: _Hashes, value: _Hashes) -> _Hashes:
    """The arithmetic wraps around at 32 bits."""
    state = (state * np.uint32(31) + value + np.uint32(1)) * np.uint32(0x2C1B3C6D)
    return state ^ (state >> np.uint32(15))


def _units(texts: pl.Series, *, by_word: bool) -> tuple[_Hashes, NDArray[np.intp]]:
    """The units of all texts in one array, and where each text's units end."""
    # Two spaces lead each text and one follows it. The outer ones become its start, 0, and its end, 1.
    points = np.frombuffer(f"  {'   '.join(texts.to_list())} ".encode("utf-32-le"), np.uint32)
    ends = (texts.str.len_chars().to_numpy().astype(np.intp) + 3).cumsum()
    is_space = points == _SPACE
    follows_space = np.roll(is_space, 1)
    is_unit = (
        ~is_space & (follows_space | (points >= _FIRST_IDEOGRAPH)) if by_word else ~(is_space & follows_space)
    )
    is_unit[0] = is_unit[ends[:-1]] = is_unit[ends - 1] = True
    places = np.flatnonzero(is_unit)
    units = _words(points, places, ~(is_unit | is_space)) if by_word else points[places]
    ends = np.searchsorted(places, ends)
    units[0] = units[ends[:-1]] = 0
    units[ends - 1] = 1
    return units, ends


def _words(points: _Hashes, places: NDArray[np.intp], continues: NDArray[np.bool_]) -> _Hashes:
    """A hash of the word that starts at each place. Each round adds a character to all unfinished words."""
    hashes = np.empty(len(places), np.uint32)
    words, states, continues = np.arange(len(places)), np.zeros_like(hashes), np.roll(continues, -1)
    while len(words):
        hashes[words] = states = _mixed(states, points[places])
        longer = np.flatnonzero(continues[places])
        words, states, places = words[longer], states[longer], places[longer] + 1
    return hashes


def _first_of_each(rows: NDArray[np.intp], columns: _Hashes) -> NDArray[np.bool_]:
    """Whether each column is new in its row."""
    # Sorting plain integers is several times faster than a stable argsort, so each carries its place.
    bits = len(rows).bit_length()
    ordered = np.sort(columns.astype(np.int64) << bits | np.arange(len(rows)))
    places = ordered & ((1 << bits) - 1)
    repeats = (np.diff(ordered >> bits) == 0) & (np.diff(rows[places]) == 0)
    is_new = np.ones(len(rows), bool)
    is_new[places[1:][repeats]] = False
    return is_new

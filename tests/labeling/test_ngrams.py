"""Stored weights, a team's own too, keep their meaning only while the same n-gram has the same column."""

import random
import re
from functools import reduce

import polars as pl
import pytest

from netlift.labeling.feedback import ngrams as hashing
from netlift.labeling.feedback.ngrams import BUCKETS, bucket, ngrams


def hashed(values, state=0):
    def mixed(state, value):
        state = (state * 31 + value + 1) * 0x2C1B3C6D % 2**32
        return state ^ (state >> 15)

    return reduce(mixed, values, state)


def columns_of(text, unit, sizes, gap):
    if unit == "word":
        inner = [hashed(map(ord, word)) for word in re.findall("[^ ][^ 中文]*", text)]
    else:
        inner = list(map(ord, re.sub(" +", " ", text.lstrip(" "))))
    units, salt = [0, *inner, 1], bucket("name")
    runs = [hashed(units[at : at + size], salt) for size in sizes for at in range(len(units) - size + 1)]
    pairs = [
        hashed(pair, salt + 1)
        for apart in range(2, gap + 2)
        for pair in zip(units, units[apart:], strict=False)
    ]
    return sorted({value % BUCKETS for value in runs + pairs})


@pytest.mark.parametrize(
    ("unit", "sizes", "gap"),
    [("word", range(1, 3), 0), ("character", range(3, 5), 0), ("character", range(1, 4), 2)],
)
def test_each_text_has_the_columns_that_a_plain_loop_gives(unit, sizes, gap, monkeypatch):
    monkeypatch.setitem(hashing._CHUNK_CHARACTERS, unit, 100)
    draw = random.Random(1)
    texts = ["".join(draw.choices("  ab中文é\n", k=draw.randrange(10))) for _ in range(200)]
    block = ngrams(pl.Series(texts), "name", unit, sizes, gap=gap)
    found = [sorted(block[[row]].indices) for row in range(len(texts))]
    assert found == [columns_of(text, unit, sizes, gap) for text in texts]

"""Finding the kinds of work that a level never did. Nothing may be claimed about it there."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from netlift.inference.arrays import number
from netlift.inference.columns import dense_ranks

# How each division of the work is worded. A session whose value is unknown belongs to no kind.
_DIVISIONS = {
    ("task_category",): "{}",
    ("complexity",): "{} complexity",
    ("task_kind",): "{}",
    ("task_category", "complexity"): "{} of {} complexity",
}
# A kind is missed if the level has this little of what the others' mix would give it.
_MOST_SEEN = 0.03
# What it missed counts if that mix would have given it this many sessions, and this share of them.
_LEAST_EXPECTED, _LEAST_SHARE = 8, 0.05


@dataclass(frozen=True)
class SharedWork:
    missed: Mapping[str, str]  # per level that missed any, in words
    is_shared: pl.Series  # per session: whether every level did its kind of work


def find_shared_work(frame: pl.DataFrame, levels: list[str]) -> SharedWork:
    """`levels` are those large enough to be compared."""
    missed: dict[str, list[str]] = {}
    unshared = np.zeros(len(frame), bool)
    code = frame["level"].replace_strict(levels, range(len(levels)), default=len(levels)).to_numpy()
    ranks = {name: dense_ranks(frame[name]) for name in _names()}
    lacking = np.zeros((len(levels), len(frame)), bool)
    for names, wording in _DIVISIONS.items():
        kind, first = number(*(ranks[name] for name in names))
        known = np.all([ranks[name][first] > 0 for name in names], axis=0)
        table = np.bincount(code * len(first) + kind, minlength=(len(levels) + 1) * len(first))
        table = table.reshape(-1, len(first))[:-1] * known
        for own, level in enumerate(levels):
            # A kind that a coarser division has named already is not named again.
            others = (
                np.bincount(kind, (code != own) & (code < len(levels)) & ~lacking[own], len(first)) * known
            )
            share = others / max(others.sum(), 1)
            lacks = (others > 0) & (table[own] <= _MOST_SEEN * share * table[own].sum())
            lost = share @ lacks
            expected = lost * min(table[own].sum(), others.sum())
            if lost >= _LEAST_SHARE and expected >= _LEAST_EXPECTED:
                values = frame.select(names)[first[lacks][np.argsort(-others[lacks], kind="stable")]].rows()
                missed.setdefault(level, []).extend(wording.format(*row).replace("_", " ") for row in values)
                lacking[own] |= lacks[kind]
                unshared |= lacks[kind]
    return SharedWork({level: ", ".join(kinds) for level, kinds in missed.items()}, pl.Series(~unshared))


def _names() -> set[str]:
    return {name for names in _DIVISIONS for name in names}

"""How well the levels mix inside people, projects and days. No outcome enters these measures."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import polars as pl

from netlift.inference.arrays import Flags, Floats, Ints, number, sum_by
from netlift.inference.question import MIN_UNITS

# Information counts sessions as a gap's precision does: n/4 for n sessions, split evenly.
ENOUGH_INFORMATION = MIN_UNITS / 2
UNDATED = -1
_Z_CHOSEN = 2.0


@dataclass(frozen=True)
class Keys:
    """Per session. Codes count from 0, which stands for unknown. Days count from 1970."""

    level: Ints
    person: Ints
    project: Ints
    week: Ints
    day: Ints

    @classmethod
    def of(cls, frame: pl.DataFrame) -> Self:
        codes = pl.col("level", "user", "project", "week").rank("dense").fill_null(0)
        table = frame.select(codes, pl.col("session_date").cast(pl.Int64).fill_null(UNDATED))
        level, person, project, week, day = (column.cast(pl.Int64).to_numpy() for column in table)
        # Beside a single known value, an unknown one is most likely the same, from a log that does not say.
        return cls(
            level, person * (person.max(initial=0) > 1), project * (project.max(initial=0) > 1), week, day
        )

    def take(self, rows: Flags) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def is_large(self) -> Flags:
        """Whether the session's level has enough sessions to be compared."""
        return np.asarray(np.bincount(self.level)[self.level] >= MIN_UNITS)

    def cross(self, *names: str) -> Ints:
        """Numbers the combinations of these keys."""
        codes = np.zeros(len(self.level), np.int64)
        for name in names:
            codes = number(codes, getattr(self, name) + 1)[0]
        return codes

    def fewest(self, groups: Ints) -> int:
        """The groups of whichever of the two largest levels has fewer."""
        spread = np.bincount(self.level[number(groups, self.level)[1]])
        return int(spread[np.argsort(-np.bincount(self.level), kind="stable")[:2]].min())


@dataclass(frozen=True)
class Mixing:
    information: float  # what is left to compare the levels inside groups
    share: float  # of what there was without the groups
    is_chosen: bool  # whether groups differ in their levels by more than chance


def measure_mixing(level: Ints, group: Ints, given: Ints | None = None) -> Mixing:
    """The cost of holding `group` equal, on top of `given`.

    The test compares the information with its mean and variance when levels are shuffled inside `given`.
    """
    given = np.zeros_like(level) if given is None else given
    group, first = number(given, group)
    sizes, outer = np.bincount(group), np.bincount(given)
    inside, before = information(level, group).sum(), information(level, given)
    per_row = before / np.maximum(outer - 1, 1)
    expected = per_row[given[first]] @ (sizes - 1)
    spread = np.sqrt(2 * per_row[given[first]] ** 2 @ (1 - 1 / sizes))
    share = inside / before.sum() if before.any() else 0
    return Mixing(float(inside), float(share), bool(expected - inside > _Z_CHOSEN * spread + 1e-9))


def information(level: Ints, group: Ints) -> Floats:
    """Per group."""
    return sum_by(group, rival_share(level, group)) / 2


def rival_share(level: Ints, group: Ints) -> Floats:
    """Per session, the share of its group that had another level."""
    cell = number(group, level)[0]
    return np.asarray(1 - np.bincount(cell)[cell] / np.bincount(group)[group])

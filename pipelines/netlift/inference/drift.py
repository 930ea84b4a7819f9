"""The error of a before-and-after comparison, from the jumps on days when nothing changed.

Outcomes drift, so the jump at a switch is the effect plus some drift. The same jump is taken at other dates,
inside the two eras, and the mean square of these placebos is its variance: sampling error, trend and drift
together. It assumes that the switch's date is like the others in all but the switch.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from netlift.inference.arrays import Floats, Ints, mean_by

# Of placebos that do not overlap.
_LEAST_DF = 2
# Placebos that overlap add little under a random walk, and half as much again under independent days.
_OVERLAP_GAIN, _LEAST_OVERLAPPING_REACH = 1.25, 3
# More sessions narrow the sampling error but not the drift, so they earn a jump little.
_LEAST_SCALE = 0.9


@dataclass(frozen=True)
class Switch:
    """A change of level. The `reach` working days on each side of it are compared."""

    days: tuple[int, ...]  # the working days of both eras, as days since 1970
    cut: int  # the place in `days` of the later era's first
    reach: int

    def window(self, cut: int | None = None) -> tuple[int, int, int]:
        """The first day compared, the first day after the cut, and the last day compared."""
        cut = self.cut if cut is None else cut
        return self.days[cut - self.reach], self.days[cut], self.days[cut + self.reach - 1]

    def distance(self, cut: int) -> float:
        """In calendar days, between the middles of the two sides."""
        days = np.array(self.days[cut - self.reach : cut + self.reach])
        return float(days[self.reach :].mean() - days[: self.reach].mean())

    @property
    def placebo_cuts(self) -> list[int]:
        """Those whose two sides lie in one era. Neighbours nearly repeat each other, so some are skipped."""
        step = max(1, self.reach // 3)
        return [
            cut for start, end in self._eras for cut in range(start + self.reach, end - self.reach + 1, step)
        ]

    @property
    def df(self) -> float:
        """About how many of the placebos are independent."""
        lengths = (end - start for start, end in self._eras)
        return sum(length / self.reach - 1 for length in lengths if length >= 2 * self.reach)

    @property
    def _eras(self) -> tuple[tuple[int, int], ...]:
        return (0, self.cut), (self.cut, len(self.days))


@dataclass(frozen=True)
class Timeline:
    """The switches of a comparison. `day` and `within` name columns: jumps are taken inside `within`."""

    day: str
    within: str
    switches: tuple[Switch, ...]


@dataclass(frozen=True)
class Jump:
    """One switch, on one metric's rows."""

    coefficients: Floats  # per row: the jump is their product with the outcomes
    placebos: sparse.csr_array  # placebos × rows, scaled so that the products' squares sum to the variance
    df: float


def measure_jump(switch: Switch, day: Ints, group: Ints, weight: Floats) -> Jump | None:
    """None if no group has rows on both sides of the switch, or too few placebos do."""
    order = np.argsort(day, kind="stable")
    in_order = day[order]

    def step(cut: int) -> tuple[Ints, Floats]:
        first, middle, last = switch.window(cut)
        rows = order[np.searchsorted(in_order, first) : np.searchsorted(in_order, last, "right")]
        later = (day[rows] >= middle).astype(np.float64)
        centred = later - mean_by(group[rows], later, weight[rows])[group[rows]]
        precision = weight[rows] @ centred**2
        return rows, weight[rows] * centred / (precision if precision > 1e-9 else np.inf)

    rows, actual = step(switch.cut)
    cuts = switch.placebo_cuts
    steps = [step(cut) for cut in cuts]
    variance, variances = actual @ actual, np.array([each @ each for _, each in steps])
    if not variance or not variances.any():
        return None
    # A placebo of a few sessions says little about a jump of many.
    share = np.where(variances > 0, variance / np.maximum(variances, variance), 0)
    share /= share.sum()
    df = switch.df / len(cuts) / (share @ share)
    if df < _LEAST_DF:
        return None
    df *= _OVERLAP_GAIN if switch.reach >= _LEAST_OVERLAPPING_REACH else 1
    # Fewer sessions, or a longer break, leave more room for error than the placebos had.
    usual_distance = share @ [switch.distance(cut) for cut in cuts]
    scale = max(_LEAST_SCALE, variance / (share @ variances))
    if (stretch := switch.distance(switch.cut) / usual_distance) > 1 + 1e-9:
        scale = max(scale, stretch)
    values = np.concatenate(
        [each * np.sqrt(scale * part) for (_, each), part in zip(steps, share, strict=True)]
    )
    starts = np.cumsum([0, *(len(own) for own, _ in steps)])
    columns = np.concatenate([own for own, _ in steps])
    coefficients = np.zeros(len(day))
    coefficients[rows] = actual
    placebos = sparse.csr_array((values, columns, starts), shape=(len(cuts), len(day)))
    return Jump(coefficients, placebos, float(df))

"""Finding levels that followed each other, and the days on which to compare them."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from netlift.inference.arrays import Floats, Ints, number
from netlift.inference.drift import Switch
from netlift.inference.overlap import MIN_CLUSTERS
from netlift.studies.observational.mixing import ENOUGH_INFORMATION, UNDATED, Keys
from netlift.studies.observational.people import People, hold_people

# Of a level's sessions, those on the wrong side of the switch; and of the information, that in common days.
_MOST_STRAYS = 0.1
# Of the two levels' sessions just before and just after it.
_MOST_LOCAL_STRAYS = 0.3
_REACHES = (14, 10, 7, 5, 4, 3, 2, 1)
# Placebos that do not overlap: what a short reach is taken for, and what the longest must leave.
_WANTED_DF, _LEAST_DF = 6, 3
_WANTED_SESSIONS, _LEAST_SESSIONS = 20, 10
# Sides that lie this many times further apart than the placebos' can have drifted by any amount.
_MOST_DISTANCE = 4
# With this many people on each side, a change of people is drift like any other.
_CROWD = 30
# Days on each side that rank the switches. A level with too few days to be compared is then passed over.
_NEAR = 2 * MIN_CLUSTERS


@dataclass(frozen=True)
class Succession:
    """Two levels that hardly ran side by side, and that no third level links."""

    earlier: int
    later: int
    switch: Switch


@dataclass(frozen=True)
class History:
    in_turn: bool = False  # whether any level followed another, measurably or not
    successions: tuple[Succession, ...] = ()
    people: People = People()  # noqa: RUF009
    eras: tuple[frozenset[int], ...] = ()  # the groups of levels that ran side by side
    unlinked: tuple[tuple[int, int], ...] = ()  # the levels in turn that nothing links


def find_switches(keys: Keys) -> History:
    keys = keys.take(keys.day != UNDATED)
    if len(levels := np.unique(keys.level).tolist()) < 2:
        return History()
    days = np.unique(keys.day)
    daily = _counts(keys.level, np.searchsorted(days, keys.day))
    cuts = {pair: cut for pair in permutations(levels, 2) if (cut := _cut(*daily[list(pair)]))}
    if not cuts:
        return History()
    people = hold_people(keys, _CROWD)
    groups = keys.cross(*people.held_keys)
    tables = _counts(keys.level, keys.cross("week")), _counts(keys.level, groups)
    linked = DisjointSet(levels)
    for a, b in permutations(levels, 2):
        side_by_side = (a, b) not in cuts and (b, a) not in cuts
        if a < b and side_by_side and all(_shared(t[a], t[b]).sum() >= ENOUGH_INFORMATION for t in tables):
            linked.merge(a, b)

    def nearby(pair: tuple[int, int]) -> float:
        """The information near a switch, in the share that the same people provide."""
        (earlier, later), cut = daily[list(pair)], cuts[pair]
        share = _shared(*tables[1][list(pair)]).sum() / _shared(earlier.sum(), later.sum())
        return float(share * _shared(earlier[:cut][-_NEAR:].sum(), later[cut:][:_NEAR].sum()))

    eras = tuple(map(frozenset, linked.subsets()))
    found: list[Succession] = []
    for a, b in sorted(cuts, key=nearby, reverse=True):
        if linked.connected(a, b):
            continue
        both = _shared(tables[1][a], tables[1][b]) > 0
        own = keys.take(np.isin(keys.level, (a, b)) & both[groups])
        if switch := _measurable(own, b, int(days[cuts[a, b]]), [each.switch for each in found]):
            found.append(Succession(a, b, switch))
            linked.merge(a, b)
    unlinked = tuple(pair for pair in cuts if not linked.connected(*pair))
    return History(True, tuple(sorted(found, key=lambda each: each.switch.window())), people, eras, unlinked)


def are_in_turn(keys: Keys) -> bool:
    """Whether either of two levels followed the other. Every session must have a date."""
    daily = _counts(keys.level, keys.cross("day"))[np.unique(keys.level)]
    return len(daily) == 2 and bool(_cut(*daily) or _cut(*daily[::-1]))


def _counts(level: Ints, group: Ints) -> Floats:
    table = np.zeros((level.max() + 1, group.max() + 1))
    cell, first = number(level, group)
    table[level[first], group[first]] = np.bincount(cell)
    return table


def _shared(a: Floats, b: Floats) -> Floats:
    """The information in each group, from two levels' counts."""
    return np.asarray(a * b / np.maximum(a + b, 1))


def _cut(earlier: Floats, later: Floats) -> int | None:
    """The first day of the later level, from the two's daily counts. None unless it followed the earlier."""
    late, early = 1 - np.cumsum(earlier)[:-1] / earlier.sum(), np.cumsum(later)[:-1] / later.sum()
    if not len(late):
        return None
    # Where few sessions stray, their number decides, so that a small level cannot pull the cut away.
    allowed = np.flatnonzero(np.maximum(late, early) <= 2 * _MOST_STRAYS)
    if not len(allowed):
        return None
    strays = (late * earlier.sum() + early * later.sum()).round(6)
    common = _shared(earlier, later)
    whole = earlier.sum() * later.sum() / (earlier.sum() + later.sum())
    # The day of the switch itself can hold both, one in the morning and one after it.
    if common.sum() - common.max() >= _MOST_STRAYS * whole:
        return None
    return int(allowed[np.argmin(strays[allowed])]) + 1


def _measurable(keys: Keys, later: int, first_day: int, taken: list[Switch]) -> Switch | None:
    """The longest reach that leaves enough placebos. `keys` are the two levels' sessions."""
    days = np.unique(keys.day)
    cut = int(np.searchsorted(days, first_day))
    usable = []
    for reach in _REACHES:
        switch = Switch(tuple(days.tolist()), cut, reach)
        if reach > min(cut, len(days) - cut) or switch.df < _LEAST_DF:
            continue
        first, middle, last = switch.window()
        before = keys.level[(keys.day >= first) & (keys.day < middle)] != later
        after = keys.level[(keys.day >= middle) & (keys.day <= last)] == later
        sessions = min(before.sum(), after.sum())
        usual = np.mean([switch.distance(each) for each in switch.placebo_cuts])
        if (
            sessions >= _LEAST_SESSIONS
            and min(before.mean(), after.mean()) >= 1 - _MOST_LOCAL_STRAYS
            and switch.distance(cut) <= _MOST_DISTANCE * usual
            and all(last < other.window()[0] or first > other.window()[2] for other in taken)
        ):
            usable.append((switch, switch.df >= _WANTED_DF and sessions >= _WANTED_SESSIONS))
    return next((switch for switch, is_good in usable if is_good), usable[0][0] if usable else None)

"""Whether levels are compared within people and projects or between them, and what counts as independent."""

from dataclasses import dataclass

import numpy as np

from netlift.inference.arrays import Floats, Ints, sum_by
from netlift.inference.overlap import MIN_CLUSTERS
from netlift.inference.sample import FEW_CLUSTERS
from netlift.studies.observational.mixing import (
    ENOUGH_INFORMATION,
    UNDATED,
    Keys,
    Mixing,
    measure_mixing,
    rival_share,
)

# Shares of the information. A key that leaves this much is held equal, needed or not.
_CHEAP = 0.6
# One that decides the level is held equal if it leaves the first, or the second and enough sessions.
_USABLE, _LEAST = 0.25, 0.05
# Of a factor that is not absorbed.
MOST_VALUES = 400
# Days that weigh like fewer equal ones than this give no usable interval.
_LEAST_DAYS = 4


@dataclass(frozen=True)
class People:
    """Each is a combination of the keys `person` and `project`."""

    held: tuple[tuple[str, ...], ...] = ()  # the factors that are held equal
    between: tuple[str, ...] = ()  # what keeps to one level, and so is compared with its like

    @property
    def held_keys(self) -> tuple[str, ...]:
        return tuple(name for name in ("person", "project") if any(name in each for each in self.held))


@dataclass(frozen=True)
class Clustering:
    keys: tuple[str, ...]  # empty for sessions
    period: tuple[str, ...]  # the time that is held equal

    @property
    def name(self) -> str:
        if "day" in self.keys:
            return "day"
        return {(): "session", ("person",): "user"}.get(self.keys, "project")


def hold_people(keys: Keys, least_between: int = MIN_CLUSTERS) -> People:
    """Within people and projects if the levels mix there, else between them if each level has enough.

    With too few of them they are held equal all the same, and the estimate is refused for lack of overlap.
    """
    held, between = [], []
    for name in ("person", "project"):
        groups = keys.cross(name)
        if not groups.any():
            continue
        mixing = measure_mixing(keys.level, groups)
        if _can_hold(mixing) or (
            mixing.is_chosen and keys.fewest(clusters_of(keys, (name,))) < least_between
        ):
            held.append(name)
        elif mixing.is_chosen:
            between.append(name)
    held.sort(key=lambda name: -keys.cross(name).max())
    if len(held) < 2:
        coarsest = sorted(between, key=lambda name: keys.cross(name).max())[:1]
        return People(tuple((name,) for name in held), tuple(coarsest))
    both = ("person", "project")
    mixing = measure_mixing(keys.level, keys.cross(*both), keys.cross(held[0]))
    if _can_hold(mixing) or (mixing.is_chosen and keys.fewest(keys.cross(*both)) < least_between):
        return People((both,))
    separate = tuple((name,) for name in held if name == held[0] or keys.cross(name).max() < MOST_VALUES)
    return People(separate, both if mixing.is_chosen else ())


def choose_clusters(keys: Keys, people: People, *, has_users: bool, in_turn: bool) -> Clustering:
    """`in_turn` says that one level followed another, so that only their common days may be compared."""
    day = keys.cross("day")
    by_day = measure_mixing(keys.level, day, keys.cross("week"))
    rivals = rival_share(keys.level, keys.cross(*people.held_keys))
    hold_day = in_turn or (by_day.is_chosen and by_day.share >= _CHEAP and day.max() < MOST_VALUES)
    if by_day.is_chosen and not hold_day and not people.between:
        if _has_enough(keys, day, rivals * rival_share(keys.level, keys.cross("week")), _LEAST_DAYS):
            return Clustering(("day",), ("week",))
        hold_day = True
    period = ("day",) if hold_day else ("week",)
    if people.between:
        return Clustering(people.between, period)
    rivals *= rival_share(keys.level, keys.cross(*period))
    if keys.person.any() and _has_enough(keys, clusters_of(keys, ("person",)), rivals, FEW_CLUSTERS):
        return Clustering(("person",), period)
    if not (has_users or keys.project.any()) or (keys.day == UNDATED).all():
        return Clustering((), period)
    # What a day's sessions share cancels from a gap, unless they also share their level.
    is_daily = measure_mixing(keys.level, day, keys.cross("person", "week")).is_chosen
    days = ("person", "day") if is_daily else ("person", "project", "day")
    if _has_enough(keys, clusters_of(keys, days), rivals, _LEAST_DAYS):
        return Clustering(days, period)
    # Too few days to cluster by. Holding the day equal takes out what its sessions share.
    return Clustering((), ("day",))


def clusters_of(keys: Keys, names: tuple[str, ...]) -> Ints:
    """Sessions with no date stand alone. Those of no known person share a cluster with their day's."""
    codes = keys.cross(*names)
    by_day = np.full(len(codes), "day" in names)
    if names == ("person",):
        by_day = keys.person == 0
        codes = np.where(by_day, codes.max(initial=0) + 1 + keys.cross("day"), codes)
    alone = by_day & (keys.day == UNDATED) if names else np.ones(len(codes), bool)
    return np.where(alone, codes.max(initial=0) + 1 + np.arange(len(codes)), codes)


def _can_hold(mixing: Mixing) -> bool:
    enough = mixing.information >= ENOUGH_INFORMATION and mixing.share >= _LEAST
    return mixing.share >= _CHEAP or (mixing.is_chosen and (mixing.share >= _USABLE or enough))


def _has_enough(keys: Keys, cluster: Ints, rivals: Floats, least: int) -> bool:
    """Whether the clusters that compare levels count for `least` equal ones (Kish, 1965).

    A crowd counts whatever its sizes, since the cap on a user's weight evens them out.
    """
    parts = sum_by(cluster, rivals)
    equal = parts.sum() ** 2 / max(parts @ parts, 1e-300)
    return keys.fewest(cluster) >= MIN_CLUSTERS and bool(
        equal >= least or np.count_nonzero(parts) >= 5 * least
    )

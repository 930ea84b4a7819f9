"""Change detection: finding a recent fall in a metric.

A window-limited scan: a model's last 30, 60, 120, ... sessions are each compared with a reference, on the
same kind of work. Nothing older than five weeks enters, so a healthy year does not make it slower.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from netlift.inference.arrays import Floats, Ints, mean_by
from netlift.inference.least_squares import Gap, Rows, cluster_cap_weights, day_variance, fit_gap

Against = Literal["baseline", "pool", "past"]

RECENT_DAYS = 7
PAST_DAYS = 28
_LEAST_SESSIONS = 30
_LEAST_CLUSTERS = 10
_MOST_SESSIONS_A_USER = 3
# A reference this many times the window's size adds almost no variance.
_REFERENCE_RATIO = 20
_SHORTEST_DAYS = 5 / (24 * 60)
# A model that has been there from the start has nothing to fall from, so only a gap this large counts.
_LARGE_GAP = 0.25
# With less than a week's past, days are taken to vary by at least this share of the sessions' own spread.
_LEAST_PAST_DAYS, _ASSUMED_DAY_SPREAD = 7, 0.15
# A fall that other models share is a bad day, unless it is this deep or lasts this many days.
_OUTAGE, _LASTING_DAYS = 0.15, 3


@dataclass(frozen=True)
class Stream:
    """The sessions in which one metric was measured, oldest first. Codes count from 0."""

    day: Floats  # days since 1970
    model: Ints
    work: Ints  # the stratum: source, kind of task and complexity
    user: Ints
    score: Floats
    value: Floats  # higher is better


@dataclass(frozen=True)
class Monitor:
    """One monitored model, and its thresholds."""

    model: int
    first_seen: float
    min_drop: float
    false_alarms_per_year: float
    baseline: int | None = None
    # The start and end of each resolved regression. Those sessions are no evidence and no reference.
    episodes: tuple[tuple[float, float], ...] = ()


@dataclass(frozen=True)
class Fall:
    against: Against
    effect: float
    # Where the gap stood before: 0, unless the model has always differed from the pool.
    usual: float
    since: float
    sessions: int
    surprise: float  # the t statistic. Stored alerts use this name.


def find_fall(stream: Stream, monitor: Monitor) -> Fall | None:
    """The clearest fall that passes its threshold, if there is one."""
    own = _own(stream, monitor)
    after = max([stream.day[-1] - RECENT_DAYS, *(end for _, end in monitor.episodes)])
    windows = list(_windows(own[stream.day[own] > after]))
    references: list[Against] = ["past", "pool"] if monitor.baseline is None else ["past", "pool", "baseline"]
    falls = []
    for window in windows:
        since = float(stream.day[window[0]])
        chance = monitor.false_alarms_per_year / len(windows) / len(references)
        limit = _p_threshold(chance * max(stream.day[-1] - since, _SHORTEST_DAYS) / 365)
        for against in references:
            gap = _gap(stream, monitor, window, against, since)
            if gap is None or gap.effect > -monitor.min_drop or gap.p_value > limit:
                continue
            if against == "past" and not _exceeds_bad_days(stream, monitor, window, gap, limit):
                continue
            usual = _usual_gap(stream, monitor, gap, since, limit) if against == "pool" else 0.0
            if usual is not None:
                falls.append(
                    Fall(against, gap.effect - usual, usual, since, len(window), gap.effect / gap.se)
                )
    return min(falls, key=lambda fall: fall.surprise, default=None)


def has_recovered(stream: Stream, monitor: Monitor, fall: Fall, seen_until: float) -> bool:
    """Whether sessions after the alert rule out half of the fall, or nothing is left to judge it by."""
    own = _own(stream, monitor)
    recent = own[stream.day[own] > stream.day[-1] - RECENT_DAYS]
    if not len(recent) or (fall.against == "baseline" and monitor.baseline is None):
        return True
    windows = _windows(recent[stream.day[recent] > seen_until])
    gaps = [gap for window in windows if (gap := _gap(stream, monitor, window, fall.against, fall.since))]
    for gap in gaps:
        change = gap.effect - fall.usual
        if change - 2.5 * gap.se > fall.effect / 2 and change + gap.se > -monitor.min_drop:
            return True
    return not gaps and stream.day[-1] - seen_until > RECENT_DAYS


def _p_threshold(alarms_a_window: float) -> float:
    """The threshold of a window that slides: it crosses z about z² times as often as separate windows do."""
    z = -float(special.ndtri(min(alarms_a_window, 0.05)))
    return alarms_a_window / (z**2 + 4)


def _own(stream: Stream, monitor: Monitor) -> Ints:
    own = np.flatnonzero(stream.model == monitor.model)
    for start, end in monitor.episodes:
        own = own[(stream.day[own] < start) | (stream.day[own] > end)]
    return own


def _windows(recent: Ints) -> Iterator[Ints]:
    size = _LEAST_SESSIONS
    while size < len(recent):
        yield recent[-size:]
        size *= 2
    if len(recent) >= _LEAST_SESSIONS:
        yield recent


def _past(stream: Stream, monitor: Monitor, before: float, size: int) -> Ints:
    own = _own(stream, monitor)
    days = stream.day[own]
    return own[(days < before) & (days >= before - PAST_DAYS)][-_REFERENCE_RATIO * size :]


def _gap(stream: Stream, monitor: Monitor, window: Ints, against: Against, past_ends: float) -> Gap | None:
    if against == "past":
        return _contrast(stream, window, _past(stream, monitor, past_ends, len(window)), by_day=False)
    first = int(np.searchsorted(stream.day, stream.day[window[0]]))
    models = stream.model[first:]
    others = first + np.flatnonzero(
        models == monitor.baseline if against == "baseline" else models != monitor.model
    )
    return _contrast(stream, window, others, by_day=True)


def _exceeds_bad_days(stream: Stream, monitor: Monitor, window: Ints, gap: Gap, limit: float) -> bool:
    """Whether a fall from the model's own past is more than its days vary anyway.

    Sessions of one day share its luck, which cancels only against models that ran on the same day.
    """
    since = float(stream.day[window[0]])
    past, reference = (_past(stream, monitor, since, size) for size in (len(stream.day), len(window)))
    work = stream.work[past]
    usual = mean_by(work, stream.value[past], np.ones(len(past)))
    between, days = day_variance(stream.value[past] - usual[work], _calendar_days(stream, past))
    if days < _LEAST_PAST_DAYS:
        between = max(between, _ASSUMED_DAY_SPREAD**2 * float(stream.value[past].var()))
    shares = (np.bincount(_calendar_days(stream, rows)) / len(rows) for rows in (window, reference))
    extra = between * sum(float(share @ share) for share in shares)
    variance = gap.se**2 + extra
    df = variance**2 / (gap.se**4 / gap.df + extra**2 / (max(days, _LEAST_PAST_DAYS) - 1))
    if Gap(gap.effect, math.sqrt(variance), df).p_value > limit:
        return False

    others = np.flatnonzero((stream.model != monitor.model) & (stream.day >= since - PAST_DAYS))
    is_recent = stream.day[others] >= since
    theirs = _contrast(stream, others[is_recent], others[~is_recent], by_day=False)
    if theirs is None or theirs.effect > gap.effect / 3 or max(gap.effect, theirs.effect) < -_OUTAGE:
        return True
    rows = window[np.isin(stream.work[window], work)]
    daily = mean_by(
        _calendar_days(stream, rows), stream.value[rows] - usual[stream.work[rows]], np.ones(len(rows))
    )
    return int((daily < gap.effect / 2).sum()) >= _LASTING_DAYS


def _calendar_days(stream: Stream, rows: Ints) -> Ints:
    return np.unique(stream.day[rows].astype(np.int64), return_inverse=True)[1]


def _usual_gap(stream: Stream, monitor: Monitor, gap: Gap, since: float, limit: float) -> float | None:
    """The earlier gap to the pool, if today's is clearly below it. Always being second best is no fall."""
    past = _past(stream, monitor, since, len(stream.day))
    before = None
    if len(past):
        others = np.flatnonzero((stream.model != monitor.model) & (stream.day >= stream.day[past[0]]))
        before = _contrast(stream, past, others[stream.day[others] < since], by_day=True)
    if before:
        se = math.hypot(gap.se, before.se)
        change = Gap(gap.effect - before.effect, se, min(gap.df, before.df))
        if change.effect <= -monitor.min_drop and change.p_value <= limit:
            return before.effect
    is_young = stream.day[-1] - monitor.first_seen < RECENT_DAYS
    joined_later = monitor.first_seen - stream.day[0] > 1
    return 0.0 if is_young and (joined_later or gap.effect < -_LARGE_GAP) else None


def _contrast(stream: Stream, window: Ints, reference: Ints, *, by_day: bool) -> Gap | None:
    if min(len(window), len(reference)) < _LEAST_CLUSTERS:
        return None
    chosen = np.concatenate([window, reference])
    treated = np.arange(len(chosen)) < len(window)
    stratum, cluster = stream.work[chosen], stream.user[chosen]
    if by_day:
        days = stream.day[chosen].astype(np.int64)
        stratum = stratum + (days - days.min()) * (stratum.max() + 1)
    cluster = np.unique(cluster, return_inverse=True)[1]
    weight = cluster_cap_weights(cluster, treated, _MOST_SESSIONS_A_USER)
    gap = fit_gap(Rows(treated, stratum, cluster, weight, stream.score[chosen]), stream.value[chosen])
    return gap if gap and gap.clusters >= _LEAST_CLUSTERS else None

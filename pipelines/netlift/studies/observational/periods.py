"""The stretches of time inside which levels are compared."""

import numpy as np

from netlift.inference.arrays import Ints, number
from netlift.studies.observational.mixing import UNDATED, Keys, measure_mixing
from netlift.studies.observational.switches import History


def find_periods(keys: Keys, compared: Keys, time: tuple[str, ...], history: History) -> Ints:
    """The times that are held equal, cut off at the days around each switch, which form one period.

    The placebos allow for how days differ in a jump, but not in the gap of a level that ran beside another.
    """
    levels = set(compared.level.tolist())
    if len(history.successions) == len(levels) - 1:
        time = ("week",)
    period = _apart(keys, compared, keys.cross(*time), history) if history.in_turn else keys.cross(*time)
    for each in history.successions:
        first, middle, last = each.switch.window()
        days = [day for day in each.switch.days if first <= day <= last]
        near = compared.take(np.isin(compared.day, days))
        by_day = [
            level
            for level in levels - {each.earlier, each.later}
            if time == ("day",)
            and measure_mixing((near.level == level) * 1, near.day, (near.day >= middle) * 1).is_chosen
        ]
        around = np.isin(keys.day, days) & ~np.isin(keys.level, by_day)
        period = number(np.where(around, 0, 1 + 2 * period + (keys.day > last)))[0]
    return period


def _apart(keys: Keys, compared: Keys, period: Ints, history: History) -> Ints:
    """Splits the periods in which levels of different eras would pass for having run side by side."""
    weeks = {level: set(compared.week[compared.level == level]) for level in set().union(*history.unlinked)}
    met = [week for a, b in history.unlinked for week in weeks[a] & weeks[b]]
    era = np.zeros_like(period)
    for code, levels in enumerate(history.eras, 1):
        era[np.isin(keys.level, list(levels))] = code
    undated = keys.day == UNDATED
    # A level with no dates at all joins the era that has most undated sessions.
    era[era == 0] = 1 + np.bincount(era[undated], minlength=2)[1:].argmax()
    return number(period, np.where(undated, era, np.isin(keys.week, met) * keys.cross("day")))[0]

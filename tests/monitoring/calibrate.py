"""The figures in docs/calibration.md: `python -m tests.monitoring.calibrate [TIMES]`.

TIMES multiplies the number of replications.
"""

import sys

import numpy as np
from msgspec.structs import replace

from tests.calibration.test_experiments import ever_leads, marks_anything
from tests.monitoring import worlds


def false_verdicts(runs):
    for name, world in (("even split", {}), ("ramp, 500 returning users", {"ramp": True, "users": 500})):
        each = (worlds.nightly_verdicts(seed, screened=True, **world) for seed in range(runs))
        yield f"identical arms, {name}: {sum(map(worlds.is_ever_decided, each))} of {runs} ever ship or stop"


def power(runs):
    plan, nights = replace(worlds.PLAN, metric="task_success"), []
    for seed in range(runs):
        looks = enumerate(worlds.nightly_verdicts(seed, gain=0.06, nights=30, plan=plan), 1)
        nights.append(next((night for night, verdict in looks if verdict.low > 0), np.inf))
    cleared = np.isfinite(nights).sum()
    yield f"6 points: {cleared} of {runs} clear zero in 30 nights, median {np.median(nights):g}"


def delays(runs):
    for healthy in (14, 365):
        days = [worlds.days_to_detect(seed, healthy, 0.1) for seed in range(runs)]
        caught = np.isfinite(days).sum()
        yield f"10 points after {healthy} days: {caught} of {runs}, median {24 * np.median(days):g} h"


def false_alarms(runs):
    for metric in ("shell_reliability", "complaint"):
        for hours, days, rate in ((24, 365, 0.5), (1, 15, 100)):
            looks = np.arange(7, 7 + days, hours / 24)
            streams = (
                worlds.traffic(s, 7 + days, metric=metric, shift_day=7 + days / 2) for s in range(runs)
            )
            found = sum(worlds.count_alarms(worlds.falls(stream, looks, rate)) for stream in streams)
            allowed = rate * runs * days / 365
            yield f"{metric}, every {hours} h for {runs * days} days: {found} false, {allowed:.1f} allowed"


def bad_days(runs):
    streams = (worlds.traffic(seed, 368, day_sd=0.03) for seed in range(runs))
    found = sum(worlds.count_alarms(worlds.falls(stream, np.arange(3, 368))) for stream in streams)
    yield f"bad days for {runs} years: {found} false, {runs / 2} allowed"
    days = [worlds.days_to_detect(seed, 14, 0.1, day_sd=0.03) for seed in range(10 * runs)]
    caught = np.isfinite(days).sum()
    yield f"10 points among bad days: {caught} of {len(days)}, median {24 * np.median(days):g} h"


def leaders(runs):
    for days in (90, 7):
        named = sum(ever_leads(seed, days) for seed in range(runs))
        yield f"equal models, {days}-day window: {named} of {runs} get a leader"
    yield f"equal models, 40 tests: {sum(map(marks_anything, range(runs // 2)))} of {runs // 2} get a mark"


if __name__ == "__main__":
    times = int(sys.argv[1]) if len(sys.argv) > 1 else 1
    for study, runs in (
        (leaders, 100),
        (false_verdicts, 100),
        (power, 20),
        (delays, 20),
        (false_alarms, 1),
        (bad_days, 2),
    ):
        for line in study(runs * times):
            print(line, flush=True)

"""Simulated traffic, as the arrays that the verdict and the detector read."""

from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from netlift.config.monitoring import Alerts, Experiment
from netlift.inference import Question, compare
from netlift.monitoring.alerts.change_detection import PAST_DAYS, RECENT_DAYS, Monitor, Stream, find_fall
from netlift.monitoring.verdicts.decision import decide
from netlift.monitoring.verdicts.trial import Trial
from netlift.warehouse.analysis import Metric

METRICS = [
    Metric("task_success", 1, True, (3, 3, 3)),
    Metric("shell_reliability", 1, True, (2, 1, 0)),
    Metric("complaint", -1, True, (0, 0, 0)),
    Metric("abandonment", -1, True, (1, 1, 1)),
]
PLAN = Experiment(baseline="old", candidate="new")
A_DAY = 400


def nightly_verdicts(seed, *, gain=0.0, nights=60, plan=PLAN, ramp=False, users=None, screened=False):
    """400 sessions a day, assigned by session. A ramp starts at 5%, and goes to 50% on day 21.

    `screened` skips the nights on which no plain z reaches 2.6. No bound is nearer than 2.9 errors.
    """
    rng, n = np.random.default_rng(seed), nights * A_DAY
    phase = (np.arange(n) >= 20 * A_DAY) * ramp
    chance = np.where(ramp & (phase == 0), 0.05, 0.5)
    treated = rng.random(n) < chance
    user = (users * rng.random(n) ** 2).astype(int) if users else np.arange(n)
    habit = rng.uniform(-0.2, 0.2, n)[user] if users else 0
    success = rng.random(n) < 0.47 + habit + gain * treated
    outcomes = {
        "task_success": success * 1.0,
        "shell_reliability": np.where(rng.random(n) < 0.6, rng.binomial(4, 0.9, n) / 4, np.nan),
        "complaint": -1.0 * (rng.random(n) < 0.08),
        "abandonment": -1.0 * (rng.random(n) < 0.02),
    }
    looks = np.arange(A_DAY, n + 1, A_DAY)
    columns = {m.column: m.direction * outcomes[m.name] for m in METRICS}
    design = {"level": np.where(treated, "new", "old"), "phase": phase, "user": user}
    frame = pl.DataFrame(design | columns | {"weight": chance * (1 - chance)}, nan_to_null=True)
    question = Question(
        outcomes=tuple(columns),
        overall={m.column: m.direction * sum(m.weights) for m in METRICS},
        treatment="level",
        strata=("phase",),
        cluster="user" if users else None,
        weight="weight",
        permutations=0,
    )
    for seen in looks[_largest_z(outcomes, treated - chance) > 2.6] if screened else looks:
        sizes = {"n_baseline": int((~treated[:seen]).sum()), "n_candidate": int(treated[:seen].sum())}
        comparison = compare(frame.head(seen), question)
        trial = Trial(plan=plan, metrics=tuple(METRICS), comparison=comparison, units_a_day=A_DAY, **sizes)
        yield decide(trial, plan, date(2026, 6, 1))


def _largest_z(outcomes, centred):
    """Each night's largest running z, over the metrics and their weighted mean."""
    sums, variances = [], []
    for values in outcomes.values():
        known = ~np.isnan(values)
        terms = np.where(known, values - np.nanmean(values), 0) * centred
        score, size, square = (
            x.reshape(-1, A_DAY).sum(1).cumsum() for x in (terms, known * centred**2, terms**2)
        )
        sums.append(score / size)
        variances.append(square / size**2)
    weights = np.array([sum(metric.weights) for metric in METRICS])
    effects, variances = np.vstack([sums, weights @ sums]), np.vstack([variances, weights**2 @ variances])
    return (abs(effects) / np.sqrt(variances)).max(axis=0)


def is_ever_decided(verdicts):
    return any(verdict.verdict != "hold" for verdict in verdicts)


def traffic(seed, days, *, drop=0.0, drop_day=0, metric="shell_reliability", shift_day=None, day_sd=0.0):
    """Two models share 400 sessions a day. Users keep their model, differ, and some are heavy.

    From `drop_day`, model 0 is worse by `drop`. From `shift_day`, it gets mostly hard work. Each day
    is better or worse for both, by a normal amount with the standard deviation `day_sd`.
    """
    rng, n = np.random.default_rng(seed), int(days * A_DAY)
    day = np.sort(rng.uniform(0, days, n))
    user = (3000 * rng.random(n) ** 2).astype(int)
    model = user % 2
    shifted = (model == 0) & (day >= (np.inf if shift_day is None else shift_day))
    hard = rng.random(n) < np.where(shifted, 0.85, 0.25)
    trouble = (0.05 + 0.15 * hard) * rng.uniform(0.2, 1.8, 3000)[user] + drop * (model == 0) * (
        day >= drop_day
    )
    if day_sd:
        trouble = (trouble + 0.05 + rng.normal(0, day_sd, int(days) + 1)[day.astype(int)]).clip(0, 1)
    value = (
        1 - rng.binomial(4, trouble) / 4
        if metric == "shell_reliability"
        else -1.0 * (rng.random(n) < trouble)
    )
    return Stream(day, model, hard.astype(int), user, np.zeros(n), value)


def falls(stream, looks, rate=None, **rules):
    """What the detector finds for model 0 at each look. It gets the days that the pipeline would give it."""
    settings = Alerts()
    monitor = Monitor(0, 0, settings.min_drop, rate or settings.false_alarms_per_year, baseline=1)
    for look in looks:
        first, last = np.searchsorted(stream.day, [look - RECENT_DAYS - PAST_DAYS, look])
        seen = Stream(**{name: column[first:last] for name, column in vars(stream).items()})
        yield find_fall(seen, replace(monitor, **rules))


def count_alarms(found):
    """A run of looks that find a fall is one alert."""
    fired = np.array([False, *(fall is not None for fall in found)])
    return int((fired[1:] & ~fired[:-1]).sum())


def days_to_detect(seed, healthy_days, drop, step=0.25, day_sd=0.0):
    stream = traffic(seed, healthy_days + 7, drop=drop, drop_day=healthy_days, day_sd=day_sd)
    delays = np.arange(step, 7 + step, step)
    return next(
        (d for d, fall in zip(delays, falls(stream, healthy_days + delays), strict=True) if fall), np.inf
    )

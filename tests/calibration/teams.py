"""Simulated teams whose models nobody randomized. Each function gives one row per session.

The models are `old` and `new`. `effect` is new's true gain in task success.
"""

from datetime import date, timedelta

import numpy as np
import polars as pl

MONDAY = date(2026, 5, 4)
_COMPLEXITIES = np.array(["low", "medium", "high"])
_KINDS = np.array(["bug_fix", "feature", "review", "docs"])


def sessions(rng, day, is_new, chance, *, user=None, project=None, complexity=None, kind=None, minute=None):
    """`chance` is of success on work of medium complexity."""
    n = len(day)
    complexity = rng.integers(0, 3, n) if complexity is None else complexity
    minute = rng.uniform(8 * 60, 18 * 60, n) if minute is None else minute
    start = np.datetime64(MONDAY, "us") + ((day * 1440 + minute) * 60e6).astype("timedelta64[us]")
    columns = {
        "model": np.where(is_new, "new", "old"),
        "task_success": rng.random(n) < chance + 0.08 * (1 - complexity),
        "started_at": start,
        "complexity": _COMPLEXITIES[complexity],
        "task_kind": _KINDS[rng.integers(0, 4, n) if kind is None else kind],
    }
    names = {"user_key": user, "project": project}
    frame = pl.DataFrame(columns).with_columns(
        (pl.lit(None) if codes is None else pl.Series(np.broadcast_to(codes, n))).cast(pl.String).alias(name)
        for name, codes in names.items()
    )
    return with_calendar(frame)


def with_calendar(frame):
    day = pl.col("started_at").dt.date()
    return frame.with_columns(
        ended_at=pl.col("started_at") + timedelta(minutes=10),
        session_date=day,
        week=day.dt.truncate("1w"),
        stratum=pl.format("coding|{}|{}", "complexity", day.dt.truncate("1w")),
    )


def favourites(rng, of="user", groups=6, n=900, spread=0.12, loyalty=0.85, effect=0.0, days=28):
    """Each person, or each of one person's projects, mostly gets one model."""
    group = rng.integers(0, groups, n)
    is_new = rng.random(n) < np.where(group % 2, loyalty, 1 - loyalty)
    chance = 0.5 + (spread * rng.uniform(-1.7, 1.7, groups))[group] + effect * is_new
    return sessions(rng, rng.integers(0, days, n), is_new, chance, **{"user": 0} | {of: group})


def skilled_use_new(rng, people=200, spread=0.2, effect=-0.03):
    user = np.repeat(np.arange(people), np.ceil(rng.lognormal(1.7, 0.8, people)).astype(int))
    skill = rng.uniform(-1, 1, people)[user]
    is_new = rng.random(len(user)) < 0.5 + 0.4 * skill
    chance = 0.5 + spread * skill + effect * is_new
    return sessions(rng, rng.integers(0, 28, len(user)), is_new, chance, user=user, project=user % 5)


def kept_to_one(rng, people=16):
    """Nobody ever uses the other model, and people differ in skill and in how much they work."""
    user = np.repeat(np.arange(people), np.ceil(rng.lognormal(3.5, 0.7, people)).astype(int))
    chance = 0.5 + rng.uniform(-0.2, 0.2, people)[user]
    return sessions(rng, rng.integers(0, 28, len(user)), user % 2 == 1, chance, user=user)


def model_of_the_day(rng, days=28, n=700, user=0):
    day = rng.integers(0, days, n)
    is_new = rng.permutation(days) % 2 == 1
    return sessions(rng, day, is_new[day], 0.5 + rng.uniform(-0.2, 0.2, days)[day], user=user)


def retried(rng, tasks=900, people=6, effect=0.08):
    """Seven in ten of the tasks that old fails are opened again on new, minutes later."""
    day, user, is_new = rng.integers(0, 28, tasks), rng.integers(0, people, tasks), rng.random(tasks) < 0.35
    ease = rng.choice([0.15, 0.75], tasks)
    first = sessions(rng, day, is_new, ease + effect * is_new, user=user).with_columns(ease=ease)
    again = first.filter(~is_new & ~first["task_success"].to_numpy() & (rng.random(tasks) < 0.7))
    step = 0.08 * (1 - again["complexity"].replace_strict(list(_COMPLEXITIES), range(3)).to_numpy())
    again = again.with_columns(
        model=pl.lit("new"),
        task_success=rng.random(len(again)) < again["ease"].to_numpy() + step + effect,
        started_at=pl.col("ended_at") + pl.Series(rng.integers(1, 15, len(again))) * timedelta(minutes=1),
    )
    return with_calendar(pl.concat([first, again])).drop("ease")


def switched(rng, days=56, switch=31, a_day=25, people=6, step=0.015, trend=0.0, effect=0.0):
    """Everybody switches on a Thursday, and outcomes take a random walk."""
    n = days * a_day
    day, user = rng.integers(0, days, n), rng.integers(0, people, n)
    drift = np.cumsum(rng.normal(trend, step, days))
    chance = (
        0.5 + (drift - drift[switch])[day] + rng.uniform(-0.1, 0.1, people)[user] + effect * (day >= switch)
    )
    return sessions(rng, day, day >= switch, chance, user=user, project=0)


def switched_twice(rng, middle=20, side=30, step=0.03):
    """New serves for `middle` days, between `side` days of old and as many of a third model."""
    frame = switched(rng, days=2 * side + middle, switch=side, step=step)
    is_last = pl.col("session_date") >= MONDAY + timedelta(side + middle)
    return frame.with_columns(model=pl.when(is_last).then(pl.lit("last")).otherwise("model"))


def tried_before_a_switch(rng, share=0.7, trial=(2, 9, 19), days=24, switch=21, n=960):
    """One person tries new on a few days, then switches from old to a third model. Days differ."""
    day = rng.integers(0, days, n)
    is_new = np.isin(day, trial) & (rng.random(n) < share)
    frame = sessions(rng, day, is_new, 0.5 + rng.uniform(-0.2, 0.2, days)[day], user=0, project=0)
    return frame.with_columns(model=pl.when(pl.Series(day >= switch)).then(pl.lit("last")).otherwise("model"))


def easy_work_only(rng, n=1500, people=40, effect=0.08):
    """New gets only work of low complexity. On the rest it would do far worse."""
    complexity = rng.integers(0, 3, n)
    is_new = (complexity == 0) & (rng.random(n) < 0.5)
    day, user = rng.integers(0, 28, n), rng.integers(0, people, n)
    return sessions(rng, day, is_new, 0.5 + effect * is_new, user=user, complexity=complexity)


def by_kind(rng, n=900):
    """New mostly gets documents and reviews, which go well whoever does them. The logs name nobody."""
    kind = rng.integers(0, 4, n)
    is_new = rng.random(n) < np.where(kind >= 2, 0.75, 0.25)
    return sessions(rng, rng.integers(0, 28, n), is_new, 0.35 + 0.1 * kind, kind=kind)

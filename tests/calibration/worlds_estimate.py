"""Simulated worlds for `netlift.estimate`.

Each has an outcome `y` on which no model differs, and `lifted`, on which model 1 is better by a constant.
"""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl
from scipy import special

from netlift import estimate
from netlift.inference import Question, compare
from tests.calibration.error_rates import World

PERMUTATIONS = 399


@dataclass(frozen=True)
class Data:
    """`mean` is each row's expected outcome. It is a probability, unless the normal `noise` has a scale."""

    model: np.ndarray
    mean: np.ndarray
    lift: float
    columns: dict = field(default_factory=dict)
    options: dict = field(default_factory=dict)
    noise: np.ndarray | float | None = None

    def draw(self, rng, lift=0.0):
        mean = self.mean + lift * (self.model == 1)
        return rng.random(len(mean)) < mean if self.noise is None else rng.normal(mean, self.noise)

    def frame(self, rng):
        outcomes = {"y": self.draw(rng), "lifted": self.draw(rng, self.lift)}
        return pl.DataFrame({"model": self.model.astype(int)} | self.columns | outcomes, nan_to_null=True)


def with_truth(table, lifts):
    """Against the average of the models that were compared."""
    better = (pl.col("level") == "1").cast(pl.Float64)
    average = better.filter(pl.col("status") == "ok").mean().over("metric")
    return table.with_columns(truth=pl.col("metric").replace_strict(lifts) * (better - average))


def replicate(make, rng, **options):
    data = make(rng)
    options = {"permutations": PERMUTATIONS, "seed": int(rng.integers(2**32))} | data.options | options
    table = estimate(data.frame(rng), outcomes=["y", "lifted"], **options)
    return with_truth(table, {"y": 0.0, "lifted": data.lift})


def confounded(rng, n=1500):
    s = rng.integers(0, 3, n)
    model = np.where(rng.random(n) < 0.4, s, rng.integers(0, 3, n))
    return Data(model, 0.8 - 0.25 * s, 0.07, {"s": s}, {"strata": ["s"]})


def rare_and_lopsided(rng, n=5000):
    model, s = rng.choice(3, n, p=[0.85, 0.1, 0.05]), rng.integers(0, 3, n)
    return Data(model, 0.01 + 0.01 * s, 0.025, {"s": s}, {"strata": ["s"]})


def unequal_variances(rng, n=1000):
    model, s = rng.choice(3, n, p=[0.6, 0.3, 0.1]), rng.integers(0, 3, n)
    return Data(model, 1.0 * s, 0.5, {"s": s}, {"strata": ["s"]}, noise=np.where(model == 2, 4, 1))


def heavy_users(rng, users=240, strata=("s",), lift=0.12):
    """The heaviest user has about 30 times the median's sessions."""
    user = np.repeat(np.arange(users), np.ceil(rng.lognormal(1, 1.3, users)).astype(int))
    s = rng.integers(0, 3, len(user))
    mean = 0.75 * rng.beta(3, 3, users)[user] * (1 - 0.1 * s)
    return Data(user % 3, mean, lift, {"user": user, "s": s}, {"strata": strata, "cluster": "user"})


def users_who_switch(rng, users=150):
    """Sessions are assigned, and each user has a taste of their own for each model."""
    user = np.repeat(np.arange(users), np.ceil(rng.lognormal(1.5, 1, users)).astype(int))
    model = rng.integers(0, 3, len(user))
    mean = rng.normal(size=users)[user] + rng.normal(0, 0.5, (users, 3))[user, model]
    return Data(model, mean, 0.3, {"user": user}, {"cluster": "user"}, noise=1.0)


def hidden_router(rng, n=2000):
    hidden = rng.random(n)
    chance = 0.05 + 0.6 * hidden
    model = rng.random(n) < chance
    logged = {"p": np.where(model, chance, 1 - chance)}
    return Data(model, 0.2 + 0.6 * hidden, 0.06, logged, {"propensity": "p"})


def staggered(rng, n=1800):
    week = rng.integers(0, 6, n)
    return Data(week // 2 + rng.integers(0, 2, n), 0.3 + 0.08 * week, 0.1, {"s": week}, {"strata": ["s"]})


def sparse_strata(rng, n=900):
    s = rng.integers(0, 150, n)
    model = np.where(rng.random(n) < 0.3, s % 4, rng.integers(0, 4, n))
    return Data(model, 0.2 + 0.15 * (s % 4), 0.1, {"s": s}, {"strata": ["s"]})


def unbalanced_tasks(rng, tasks=150):
    task, model = np.divmod(np.arange(4 * tasks), 4)
    ease = rng.random(tasks)[task]
    kept = rng.random(len(task)) < np.where(model == 0, 0.3 + 0.6 * ease, 0.95)
    options = {"strata": ["task"], "cluster": "task"}
    return Data(model[kept], 0.85 * ease[kept], 0.1, {"task": task[kept]}, options)


def tiny_arm(rng):
    model = np.repeat([0, 1, 2], [300, 100, 12])
    return Data(model, np.zeros(len(model)), 0.5, noise=np.where(model == 2, 2, 1))


def nonlinear(rng, n=1500):
    """A square, a product, a threshold and a label drive both the choice of model and the outcome."""
    x, kind = rng.normal(size=(n, 3)), rng.integers(0, 3, n)
    hardness = (
        0.6 * (x[:, 0] ** 2).clip(max=4) + np.tanh(x[:, 0] * x[:, 1]) + (x[:, 2] > 0.5) + (kind == 1) - 1.2
    )
    model = np.argmax(rng.gumbel(size=(n, 3)) + hardness[:, None] * [-0.5, 0, 0.5], axis=1)
    columns = {"a": x[:, 0], "b": x[:, 1], "c": x[:, 2], "kind": np.array(["chat", "code", "work"])[kind]}
    return Data(model, hardness, 0.15, columns, {"covariates": list(columns)}, noise=1.0)


def small_nonlinear(rng, n=800):
    """Cheap enough to learn in CI. A linear adjustment cannot remove this confounding."""
    x = rng.normal(size=n)
    hardness = 0.6 * (x**2).clip(max=4) - 0.55
    model = rng.random(n) < special.expit(hardness)
    return Data(model, hardness, 0.15, {"x": x}, {"covariates": ["x"]}, noise=1.0)


def overall(make, rng):
    """Three correlated metrics, of which one is better when lower and one is often NULL."""
    data = make(rng)
    frame, tables = data.frame(rng), []
    seen = pl.Series(rng.random(len(frame)) < 0.6)
    copied = pl.Series(rng.random(len(frame)) < 0.5)
    for name, lift in (("y", 0.0), ("lifted", data.lift)):
        echo = pl.when(copied).then(name).otherwise(pl.Series(data.draw(rng, lift)))
        metrics = frame.with_columns(bad=echo.not_(), partial=pl.when(seen).then(name))
        weights = {name: 3, "bad": -2, "partial": 1}
        options = {key: tuple(value) if key == "strata" else value for key, value in data.options.items()}
        seed = int(rng.integers(2**32))
        question = Question(
            outcomes=tuple(weights), overall=weights, permutations=PERMUTATIONS, seed=seed, **options
        )
        tables.append(
            compare(metrics, question).effects.filter(metric="overall").with_columns(metric=pl.lit(name))
        )
    return with_truth(pl.concat(tables), {"y": 0.0, "lifted": data.lift})


def world(name, make, method="stratified", **settings):
    return World(name, method, partial(replicate, make, method=method), **settings)


WORLDS = [
    world("Confounded assignment", confounded),
    world("Lopsided traffic, rare outcome", rare_and_lopsided),
    world("Unequal variances", unequal_variances),
    world("Users tied to a model, some very heavy", heavy_users),
    world("The same users, in one stratum", partial(heavy_users, strata=())),
    world("Twelve heavy users per model", partial(heavy_users, users=36, lift=0.25)),
    world("Users who try every model", users_who_switch),
    world("Router with a hidden variable", hidden_router),
    world("Staggered launches with drift", staggered),
    world("150 sparse strata", sparse_strata),
    world("Benchmark with skipped tasks", unbalanced_tasks),
    world("A noisy arm of 12 sessions", tiny_arm),
    World("Overall, confounded", "stratified", partial(overall, confounded)),
    World("Overall, heavy users", "stratified", partial(overall, heavy_users)),
    world("DML, one nonlinear confounder", small_nonlinear, "dml", replications=300),
    world("Matching, one nonlinear confounder", small_nonlinear, "matching", replications=300),
    world("DML, nonlinear confounding", nonlinear, "dml", replications=150, in_ci=False),
    world("Matching, nonlinear confounding", nonlinear, "matching", replications=150, in_ci=False),
]

"""Simulated worlds for the turn-level estimator, and for the cap on the weight of a user."""

from functools import partial

import numpy as np
import polars as pl

from netlift import estimate
from netlift.studies.session_weights import user_cap_weights
from netlift.studies.turn_effects import turn_effects
from tests.calibration.error_rates import ALPHA, World
from tests.calibration.worlds_estimate import PERMUTATIONS, with_truth

TURN_LEVEL = "turn_level"


def conversations(rng, users=150, lift=0.08, praise=0.1):
    """Users turn to model 2 after a correction, when every model does badly. Model 1 is confirmed more."""
    user = np.repeat(np.arange(users), np.ceil(rng.lognormal(0.7, 0.9, users)).astype(int))
    n, mood = len(user), rng.uniform(-0.08, 0.08, users)[user]
    model, corrections, last = rng.integers(0, 3, n), np.zeros(n, int), np.zeros(n, bool)
    length, turns = rng.integers(1, 7, n), []
    for turn in range(1, 7):
        model = np.where(last & (rng.random(n) < 0.6), 2, model)
        state = {"prior_corrections": corrections, "previous_verdict": np.where(last, "rejected", "none")}
        outcomes = {
            "corrected": rng.random(n) < 0.2 + 0.35 * last,
            "confirmed": rng.random(n) < 0.45 - 0.3 * last + mood + lift * (model == 1),
            "praised": rng.random(n) < praise * (1 + 8 * mood),
        }
        replies = pl.DataFrame(
            {"position": np.arange(n), "turn": turn, "model": model.astype(str)} | state | outcomes
        )
        turns.append(replies.filter(turn <= length))
        last = outcomes["corrected"]
        corrections = corrections + last
    unseen = dict.fromkeys(["complained", "shell_good", "shell_bad"], pl.lit(None, pl.Int64))
    sessions = pl.DataFrame({"position": np.arange(n), "user": user, "cluster": user}).with_columns(
        block=0, task_category=0, complexity=0, assignee=pl.lit(None, pl.Int64), decay=1.0, propensity=1.0
    )
    return pl.concat(turns).with_columns(
        **unseen, prior_complaints=0, prior_failures=0, prior_calls=0
    ), sessions


def turn_level(rng, **options):
    table = turn_effects(*conversations(rng, **options), "user", 5, ALPHA).filter(pl.col("n") > 0)
    lifts = {"confirmation": 0.08, "correction": 0.0, "praise": 0.0}
    return with_truth(table.with_columns(effect="net_improvement"), lifts)


def capped_users(rng, users=240):
    """Three users have about as many sessions as all the others together."""
    sizes = np.ceil(rng.lognormal(1, 1, users)).astype(int)
    sizes[rng.choice(users, 3, replace=False)] = 400
    user = np.repeat(np.arange(users), sizes)
    mean = 0.8 * rng.beta(3, 3, users)[user]
    frame = pl.DataFrame(
        {
            "user": user,
            "model": user % 3,
            "weight": user_cap_weights(pl.Series(user), 5),
            "y": rng.random(len(user)) < mean,
            "lifted": rng.random(len(user)) < mean + 0.12 * (user % 3 == 1),
        }
    )
    options = {
        "cluster": "user",
        "weight": "weight",
        "permutations": PERMUTATIONS,
        "seed": int(rng.integers(2**32)),
    }
    return with_truth(estimate(frame, outcomes=["y", "lifted"], **options), {"y": 0.0, "lifted": 0.12})


WORLDS = [
    World("Turn level, with switching after corrections", TURN_LEVEL, turn_level),
    World("Turn level, 40 users", TURN_LEVEL, partial(turn_level, users=40)),
    World("Huge users, through the cap", "stratified", capped_users),
]

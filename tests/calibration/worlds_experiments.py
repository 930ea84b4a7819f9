"""Randomised worlds that a plain analysis gets wrong, and bent confounding with no `method` given."""

from datetime import date, datetime, timedelta
from functools import cache, partial

import numpy as np
import polars as pl
from scipy import special

from netlift import estimate
from tests.calibration.error_rates import World
from tests.calibration.nightly import leaderboard, redrawn
from tests.calibration.worlds_estimate import Data, replicate
from tests.studies.marts import window_of

USERS, VISITS, LOSS = 1000, 8, 0.03
START = datetime(2026, 6, 8)  # noqa: DTZ001


def gap_of_new(window, metric, truth):
    """Against the average of two levels, an effect is half their gap."""
    row = leaderboard(window).filter(scope="all", level="new", metric=metric)
    return row.select("level", "metric", "se", "ci_low", "ci_high", effect="net_improvement", truth=truth / 2)


@cache
def _assigned_users():
    user, visit = np.divmod(np.arange(USERS * VISITS), VISITS)
    frame = pl.DataFrame({"user_key": user.astype(str), "hour": user % 200 + 6 * visit})
    started = pl.lit(START) + pl.col("hour") * timedelta(hours=1)
    frame = frame.with_columns(model=pl.lit("old"), unit=pl.lit("user"), started_at=started)
    return window_of(frame.with_columns(split=pl.lit('{"new":0.5,"old":0.5}'), propensity=0.5))


def users_who_leave(rng, leaving=0.6):
    """New is 3 points worse, and after a failure on it most users never return."""
    window = _assigned_users()
    order = window.sessions.sort("user", "started_at")["position"].to_numpy()
    is_new = (rng.random(USERS) < 0.5)[:, None]
    success = rng.random((USERS, VISITS)) < rng.uniform(0.2, 0.9, (USERS, 1)) - LOSS * is_new
    leaves = (is_new & ~success & (rng.random(success.shape) < leaving)) | (rng.random(success.shape) < 0.1)
    present = np.cumsum(leaves, axis=1) - leaves == 0
    model, success, present = (
        np.broadcast_to(each, success.shape).ravel()[np.argsort(order)]
        for each in (np.where(is_new, "new", "old"), 1.0 * success, present)
    )
    return redrawn(window, keep=pl.Series(present), model=model, task_success=success)


@cache
def _default_strata(n):
    """Three categories, three complexities and thirteen weeks."""
    category, complexity, week = np.random.default_rng(0).integers(0, [3, 3, 13], (n, 3)).T
    frame = pl.DataFrame({"kind": category, "size": complexity, "weeks": week, "task_success": 1.0})
    frame = frame.with_columns(week=pl.lit(date(2026, 6, 22)) - pl.duration(weeks="weeks"))
    return window_of(
        frame.with_columns(
            model=pl.lit("old"),
            unit=pl.lit("session"),
            stratum=pl.format("{}|{}|{}", "kind", "size", "week"),
            session_date="week",
        )
    )


def routed_sessions(rng, n=3000):
    """The router reads a difficulty that no stratum shows, and new gains more on harder work."""
    window = _default_strata(n)
    size = window.sessions["stratum"].str.slice(2, 1).cast(pl.Int64).to_numpy()
    hidden = rng.random(n) < 0.5
    chance = 0.07 + 0.8 * hidden + 0.03 * size
    is_new = rng.random(n) < chance
    success = rng.random(n) < 0.8 - 0.5 * hidden - 0.1 * size + 0.05 * size * is_new
    logged = {"propensity": np.where(is_new, chance, 1 - chance)}
    window = redrawn(
        window, assigned=logged, model=np.where(is_new, "new", "old"), task_success=1.0 * success
    )
    return gap_of_new(window, "task_success", 0.05 * size.mean())


def thin_strata(rng, n=3000, strata=1500):
    """Three models, of which the last is launched halfway, while outcomes drift."""
    hidden, s, week = rng.random(n), rng.integers(0, strata // 4, n), rng.integers(0, 4, n)
    odds = np.column_stack([np.ones(n), 0.2 + 3 * hidden, (0.2 + 2 * (1 - hidden)) * (week > 1)])
    chances = odds / odds.sum(axis=1, keepdims=True)
    model = (rng.random((n, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    columns = {"s": s, "week": week, "p": chances[np.arange(n), model]}
    mean = 0.1 + 0.4 * hidden + 0.07 * week + 0.05 * (s % 3)
    return Data(model, mean, 0.06, columns, {"strata": ["s", "week"], "propensity": "p"})


def canary(rng, sigma=1.5, old_sigma=1.5):
    """Forty sessions of new beside a thousand of old. On `dearer`, new costs half as much again."""
    is_new = np.arange(1040) < 40
    costs = {"same": 1.0, "dearer": 1.5}
    spread = np.where(is_new, sigma, old_sigma)
    columns = {
        name: rng.lognormal(-(spread**2) / 2, spread) * np.where(is_new, ratio, 1)
        for name, ratio in costs.items()
    }
    frame = pl.DataFrame({"model": np.where(is_new, "new", "old")} | columns)
    table = estimate(frame, outcomes=list(costs), baseline="old", permutations=0).filter(level="new")
    truth = pl.col("metric").replace_strict(costs) - 1
    return table.select("level", "metric", "effect", "se", "ci_low", "ci_high", truth=truth)


def bent_features(rng, n=2000):
    """A square, a product, a wave and a threshold of five features drive the choice and the outcome."""
    x = rng.normal(size=(n, 5))
    bent = 0.5 * (x[:, 0] ** 2 - 1) + 0.5 * x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3]) + (x[:, 4] > 0.5) - 0.3
    columns = {f"x{k}": x[:, k] for k in range(5)}
    model = rng.random(n) < special.expit(0.7 * bent).clip(0.05, 0.95)
    return Data(model, bent, 0.2, columns, {"covariates": list(columns), "permutations": 0}, noise=1.0)


def _users(rng, leaving):
    return gap_of_new(users_who_leave(rng, leaving), "task_success", -LOSS)


WORLDS = [
    World("Assigned users, whom failures on new drive away", "stratified", partial(_users, leaving=0.6)),
    World("Assigned users, who stay alike", "stratified", partial(_users, leaving=0), in_ci=False),
    World("A router in the 117 default strata", "stratified", routed_sessions),
    World("A router in 1,500 strata, with a launch", "stratified", partial(replicate, thin_strata)),
    World("A canary of 40 sessions, lognormal cost", "stratified", canary),
    World("The canary's tail is heavier than the other arm's", "stratified", partial(canary, old_sigma=0.5)),
    World("Five bent features, no method given", "dml", partial(replicate, bent_features), replications=300),
]

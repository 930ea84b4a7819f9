"""Observational worlds, through the code of the nightly's leaderboard and verdict."""

from dataclasses import replace
from datetime import date
from functools import cache, partial

import numpy as np
import polars as pl

from netlift.config.estimation import Estimation
from netlift.config.monitoring import Experiment
from netlift.monitoring.verdicts.decision import decide
from netlift.monitoring.verdicts.trial import run_trial
from netlift.studies.leaderboard import estimate_tables
from netlift.studies.metric_weights import choose_weights
from netlift.studies.study import plan_study
from netlift.warehouse.analysis import Metric
from netlift.warehouse.scopes import ALL
from tests.calibration import teams
from tests.calibration.error_rates import World
from tests.studies.marts import window_of

OBSERVATIONAL = "observational"
_METRIC = Metric("task_success", 1, True, (1, 1, 1))
_SETTINGS = Estimation(permutations=0)
_PLAN = Experiment(baseline="old", candidate="new", metric="task_success", guardrails=(), tripwires=())


@cache
def _template():
    window = window_of(teams.favourites(np.random.default_rng(0), n=60))
    others = [metric.column for metric in window.metrics if metric.name != _METRIC.name]
    frames = {name: getattr(window, name).drop(others) for name in ("sessions", "earlier")}
    return replace(window, as_of=date(2026, 12, 31), metrics=(_METRIC,), **frames)


def as_window(frame):
    """What `read_window` makes of these sessions, without the cost of a database."""
    window = _template()
    frame = frame.with_row_index("position").rename({"task_success": _METRIC.column, "user_key": "user"})
    frame = frame.with_columns(
        pl.when(pl.col(name).is_not_null()).then(pl.col("position").min().over(name)).alias(name)
        for name in ("user", "project")
    )
    constant = window.sessions.head(1).drop(frame.columns, strict=False)
    sessions = frame.join(constant, how="cross").select(window.sessions.columns).cast(window.sessions.schema)
    return replace(window, sessions=sessions)


def board_row(window, settings=_SETTINGS):
    scoring = choose_weights(window, window.sessions, _SETTINGS.weights)
    study = plan_study(window, "live", "model", ALL, scoring, settings)
    board = estimate_tables(study, "model", 0, accumulates=True)["leaderboard"]
    return board.filter(level="new", metric=_METRIC.name)


def verdict(window):
    return decide(run_trial(window, _PLAN, _SETTINGS, pl.DataFrame()), _PLAN, window.as_of)


def estimated(team, truth, rng, *, may_ship=True, baseline="uniform"):
    """By default the leaderboard holds each model against the average of the two, which halves the gap."""
    window = as_window(team(rng))
    row = board_row(window, Estimation(permutations=0, baseline=baseline))
    decision = verdict(window).verdict
    wrong = {"ship": truth <= 0 or not may_ship, "stop": truth >= 0}.get(decision, False)
    columns = "level", "metric", "se", "ci_low", "ci_high"
    expected = truth / 2 if baseline == "uniform" else truth
    return row.select(*columns, effect="net_improvement", truth=expected, wrong_verdict=wrong)


def world(name, team, truth=0, in_ci=True, **options):
    return World(name, OBSERVATIONAL, partial(estimated, team, truth, **options), 200, in_ci)


WORLDS = [
    world("Six people, each with a favourite", teams.favourites),
    world("One person, a favourite for each project", partial(teams.favourites, of="project")),
    world("The skilled of 200 people choose the worse model", teams.skilled_use_new, -0.03),
    world("One model a day, and days differ", teams.model_of_the_day),
    world("Failed tasks are retried on the better model", teams.retried, 0.08),
    world("Everybody switches on a Thursday, and outcomes drift", teams.switched),
    world(
        "A model serves between two others, and outcomes drift",
        teams.switched_twice,
        in_ci=False,
        baseline="old",
    ),
    world(
        "A model is tried on three days, before a switch to another",
        teams.tried_before_a_switch,
        in_ci=False,
        baseline="old",
    ),
    world("A model gets only easy work", teams.easy_work_only, 0.08, may_ship=False),
    world("Sixteen people who keep to one model", teams.kept_to_one, in_ci=False),
    world("A model gets the easier kinds of task", teams.by_kind, in_ci=False),
]

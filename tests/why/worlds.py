"""Simulated teams whose people, projects and kinds of task differ, with two models that need not."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl

from netlift.config.estimation import Estimation
from netlift.steps.results import plan_whole_study
from netlift.studies.why.explain import explain_gaps
from netlift.studies.why.figures import Pair
from netlift.warehouse.failures import SessionDetails
from tests.studies.marts import window_of

KINDS = ["bug_fix", "feature", "refactor", "docs"]
PROGRAMS = {"npm": 0.08, "pytest": 0.2, "git": 0.03, "payroll.sh": 0.015}
DESIGNS = ("sessions", "users", "observational", "benchmark")
SETTINGS = Estimation(permutations=0, method_comparison_sessions=0)
PAIR = Pair("old", "new")
NO_COMPARISONS = pl.Schema(
    dict.fromkeys(["level", "other", "metric"], pl.String)
    | {"significant": pl.Boolean, "net_improvement": pl.Float64}
).to_frame()


def team(design, size=1200, seed=0):
    """Who did what with which model. Where nobody randomised, new gets more of the refactoring."""
    rng, people = np.random.default_rng(seed), {"users": 160, "benchmark": size // 2}.get(design, 24)
    person, kind = rng.integers(people, size=size), rng.integers(len(KINDS), size=size)
    day, is_new = rng.integers(28, size=size), rng.random(size) < 0.5
    if design == "users":
        is_new, day = person % 2 == 1, person // 2 % 28
    elif design == "observational":
        is_new = rng.random(size) < 0.25 + 0.3 * (person % 2) + 0.2 * (kind == 2)
    elif design == "benchmark":
        person, is_new = np.arange(size) // 2, np.arange(size) % 2 == 1
        kind = person % len(KINDS)
    frame = pl.DataFrame(
        {
            "person": person,
            "model": np.where(is_new, "new", "old"),
            "task_kind": np.array(KINDS)[kind],
            "project": np.array(["shop", "ledger", "site"])[(person // 2 + (rng.random(size) < 0.3)) % 3],
            "session_date": [date(2026, 6, 1) + timedelta(int(each)) for each in day],
        }
    ).with_columns(
        week=pl.col("session_date").dt.truncate("1w"),
        started_at=pl.col("session_date").cast(pl.Datetime) + timedelta(hours=9),
    )
    if design == "benchmark":
        return frame.with_columns(
            population=pl.lit("benchmark"), stratum=pl.format("task|{}", "person"), project=None
        )
    frame = frame.with_columns(
        user_key=pl.format("u{}", "person"), stratum=pl.format("coding|low|{}", "week")
    )
    if design == "observational":
        return frame
    return frame.with_columns(
        unit=pl.lit(design[:-1]),
        experiment=pl.lit("e"),
        propensity=0.5,
        split=pl.lit('{"new":0.5,"old":0.5}'),
    )


def outcomes(frame, rng, fault=0.0, program="npm", handicap=0.0):
    """The metrics, and each program's calls by row number.

    With probability `fault`, new fails a refactoring with the program. `handicap` hurts it everywhere.
    """
    size, is_new = len(frame), (frame["model"] == "new").to_numpy()
    refactors = (frame["task_kind"] == "refactor").to_numpy()
    ease = rng.uniform(-1, 1, size)[frame["person"]] - 0.5 * refactors
    is_hit = is_new & refactors & (rng.random(size) < fault)
    won = (rng.random(size) < 0.65 + 0.2 * ease - handicap * is_new) & ~is_hit
    failed = {name: rng.random(size) < rate * (1 - 0.7 * ease) for name, rate in PROGRAMS.items()}
    failed[program] |= is_hit
    metrics = {
        "result_credit": 1.0 * won,
        "correction_credit": won / (1 + rng.poisson(0.3, size)),
        "confirmation_credit": 1.0 * (won & (rng.random(size) < 0.5)),
        "shell_credit": won / (1 + sum(failed.values())),
        "cost_usd": rng.lognormal(-0.3 * ease, 0.8),
        "duration_seconds": 300 * rng.lognormal(-0.3 * ease, 0.8),
    }
    calls = pl.concat(
        pl.DataFrame({"row": np.arange(size), "failed": flags}).with_columns(program=pl.lit(name))
        for name, flags in failed.items()
    )
    return metrics, calls


def tool_calls(calls):
    return calls.with_columns(
        session_id=pl.col("row").cast(pl.String),
        is_shell=True,
        outcome=pl.when("failed").then(pl.lit("failed")).otherwise(pl.lit("ok")),
    )


class Redrawn:
    """One team, whose outcomes are drawn afresh for each explanation."""

    def __init__(self, design, size=1200):
        frame = team(design, size)
        metrics, _ = outcomes(frame, np.random.default_rng(0))
        self._window = window_of(frame.with_columns(**metrics))
        self._population = "benchmark" if design == "benchmark" else "live"
        ids = frame.with_columns(session_id=pl.int_range(pl.len()).cast(pl.String))
        self._frame = ids.sort("session_id").with_row_index("position")
        self._names = self._frame.select(
            "position",
            "session_id",
            project_name=pl.col("project").cast(pl.String),
            task_type=pl.lit(None, pl.String),
            lacks_programs=False,
        )

    def explain(self, seed, change=lambda sessions: sessions, **faults):
        metrics, calls = outcomes(self._frame, np.random.default_rng(seed), **faults)
        sessions = self._window.sessions.with_columns(**{f"metric:{k}": v for k, v in metrics.items()})
        window = replace(self._window, sessions=change(sessions))
        failures = calls.select(
            "failed", position=pl.col("row").cast(pl.UInt32), measure=pl.lit("program"), name="program"
        )
        study = plan_whole_study(window, self._population, "model", SETTINGS)
        details = SessionDetails(self._names, failures)
        return explain_gaps(study, details, [PAIR], NO_COMPARISONS, lambda *_: [])[0]

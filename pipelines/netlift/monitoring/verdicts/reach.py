"""How far a verdict reaches: over which days, and which kinds of work."""

from dataclasses import replace
from datetime import timedelta

import msgspec
import polars as pl

from netlift.config.monitoring import Experiment
from netlift.inference.question import MIN_UNITS
from netlift.studies.claims import NIGHTS
from netlift.studies.components import MODEL, column_of
from netlift.studies.randomized import enrol, untried_work
from netlift.studies.reruns import drop_replaced
from netlift.warehouse.analysis import Window


def last_days(history: Window, plan: Experiment, days: int) -> tuple[Window, Experiment] | None:
    """The leaderboard's window, and the plan for it. None if it is all history, or lacks one of the levels.

    The bounds assume that sessions only accumulate, so a short window shares alpha with those after it.
    """
    is_recent = (pl.col("session_date") > history.as_of - timedelta(days)).fill_null(True)
    recent = history.sessions.filter(is_recent)
    levels = recent.filter(population="live")[column_of(plan.component or MODEL)]
    fewest = min((levels == arm).sum() for arm in (plan.baseline, plan.candidate))
    if len(recent) == len(history.sessions) or fewest < MIN_UNITS:
        return None
    alpha = plan.alpha * min(days / NIGHTS, 1)
    return replace(history, sessions=recent, days=days), msgspec.structs.replace(plan, alpha=alpha)


def work_outside(history: Window, plan: Experiment) -> str | None:
    """Names the kinds of work that an experiment kept from its candidate."""
    enrolment = enrol(replace(history, experiments=(plan,)), plan.component or MODEL)
    kinds = history.sessions.select("position", "task_category", "complexity", "task_kind")
    enrolled = kinds.join(enrolment, on="position", maintain_order="left")
    missed = untried_work(enrolled if plan.name else drop_replaced(enrolled)[0]).get(plan.candidate)
    return missed and f"This is for the shared work only. {plan.candidate} has yet to be tried on: {missed}."

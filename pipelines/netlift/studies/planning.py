"""Sizing an experiment that assigns sessions at random, from the workspace's own variance and traffic."""

import math
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import polars as pl
from scipy import optimize, special

from netlift.config.estimation import Weights
from netlift.errors import UsageError
from netlift.inference import OVERALL
from netlift.inference.question import MIN_UNITS
from netlift.inference.sequential import sequential_tail
from netlift.studies.metric_weights import choose_weights, overall_weights
from netlift.studies.power import sessions_needed
from netlift.warehouse.analysis import Metric, Window

TRAFFIC_DAYS = 28
ALPHA = 0.05


@dataclass(frozen=True)
class Plan:
    metric: str
    gap: float
    power: float
    arms: int
    # Of one session, allowing for those in which the metric is not measured.
    variance: float
    sessions_measured: int
    # None if no recent session has a date.
    sessions_per_day: float | None
    # For one look at the leaderboard, at the end.
    sessions_per_arm: int
    sessions: int
    days: int | None
    # For a verdict, whose bounds are wider so that they hold at every look.
    verdict_sessions: int
    verdict_days: int | None


def plan_experiment(
    window: Window, weights: Weights, metric: str, gap: float, power: float, arms: int
) -> Plan:
    sessions = window.sessions.filter(population="live").with_columns(level="model")
    metrics = {each.name: each for each in window.metrics}
    if gap >= 1 and (metric == OVERALL or metrics[metric].is_rate):
        raise UsageError(f"{metric} lies between 0 and 1. For a gap of five points, give --gap 0.05 or 5%.")
    parts = {metrics[metric]: 1.0} if metric != OVERALL else {}
    if not parts and len(sessions):
        chosen = overall_weights(sessions, choose_weights(window, sessions, weights))
        parts = {metrics[name]: weight.value for name, weight in chosen.items() if weight.value}
    counts = {part: sessions[part.column].count() for part in parts}
    parts = {part: weight for part, weight in parts.items() if counts[part] >= MIN_UNITS}
    if metric == OVERALL:
        total = sum(parts.values())
        parts = {part: weight / total / part.span for part, weight in parts.items()}
    if not parts:
        raise UsageError(
            f"{metric} was measured in {max(counts.values(), default=0)} live sessions, and a plan "
            f"takes {MIN_UNITS}. Land more logs, or choose another --metric."
        )
    variance, measured = _variance(sessions, parts), max(counts.values())
    if variance < 1e-12:
        raise UsageError(f"{metric} has never varied within a model. Choose another --metric.")
    least = math.ceil(MIN_UNITS * len(sessions) / measured)
    per_arm = max(sessions_needed(variance, gap, ALPHA / math.comb(arms, 2), power), least)
    for_verdict = max(_sessions_for_verdict(variance, gap, power, measured / len(sessions)), least)
    daily = _sessions_per_day(sessions, window)
    return Plan(
        metric=metric,
        gap=gap,
        power=power,
        arms=arms,
        variance=variance,
        sessions_measured=measured,
        sessions_per_day=daily,
        sessions_per_arm=per_arm,
        sessions=arms * per_arm,
        days=math.ceil(arms * per_arm / daily) if daily else None,
        verdict_sessions=arms * for_verdict,
        verdict_days=math.ceil(arms * for_verdict / daily) if daily else None,
    )


def _variance(sessions: pl.DataFrame, weights: dict[Metric, float]) -> float:
    """The variance of a session's influence on a weighted sum of means, each over the sessions that have it.

    Gaps between today's models are taken out. Strata are not, so the plan errs on the long side.
    """
    influence = pl.sum_horizontal(
        (pl.col(metric.column) - pl.col(metric.column).mean().over("model"))
        * (metric.direction * weight / pl.col(metric.column).is_not_null().mean())
        for metric, weight in weights.items()
    )
    squares: float = sessions.select((influence**2).sum()).item()
    return squares / max(len(sessions) - sessions["model"].n_unique(), 1)


def _sessions_for_verdict(variance: float, gap: float, power: float, share_measured: float) -> int:
    """The sessions in each arm at which a verdict's lower bound is above zero with this probability."""

    def surplus(log_size: float) -> float:
        size = math.exp(log_size)
        critical = -special.ndtri(sequential_tail(np.array(size * share_measured / 2), ALPHA))
        return float(gap * math.sqrt(size / (2 * variance)) - critical - special.ndtri(power))

    return 1 if surplus(0) >= 0 else math.ceil(math.exp(optimize.brentq(surplus, 0, 700)))


def _sessions_per_day(sessions: pl.DataFrame, window: Window) -> float | None:
    dates = sessions["session_date"].drop_nulls().sort()
    if dates.is_empty():
        return None
    days: int = min(TRAFFIC_DAYS, (window.as_of - dates[0]).days + 1)
    return int((dates > window.as_of - timedelta(days)).sum()) / days or None

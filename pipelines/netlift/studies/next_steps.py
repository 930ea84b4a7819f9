"""What it would take to get an answer where the logs give none: the leaderboard's `next_step`."""

import math

import polars as pl

from netlift.inference import OVERALL
from netlift.inference.overlap import MIN_CLUSTERS
from netlift.inference.question import MIN_UNITS
from netlift.studies.claims import NIGHTS
from netlift.studies.observational.design import BEFORE_AFTER, UNRANDOMIZED
from netlift.studies.observational.obstacles import ONLY_AN_EXPERIMENT, find_obstacle
from netlift.studies.power import sessions_needed
from netlift.studies.study import Study

# Nobody would collect the sessions for a smaller gap.
_SMALLEST_GAP = 0.02


def next_steps(
    study: Study, component: str, leaderboard: pl.DataFrame, pairs: pl.DataFrame
) -> dict[str, str]:
    """For each level with no overall score, and for the first if its lead could be chance."""
    rows = leaderboard.filter(metric=OVERALL).sort("rank", "level", nulls_last=True)
    large = rows.filter(pl.col("n_units") >= MIN_UNITS)["level"].to_list()
    ranked = rows.filter(status="ok")
    units = dict(rows.select("level", "n_units").rows())
    unit = "user" if study.frame["assignee"].is_not_null().all() else "session"
    steps: dict[str, str | None] = {}
    for level, status in rows.select("level", "status").rows():
        rivals = ranked["level"].to_list() or [name for name in large if name != level]
        if 0 < units[level] < MIN_UNITS:
            steps[level] = f"{level} needs {_more(MIN_UNITS - units[level], unit)} to be ranked."
        elif not units[level] and status == "no_overlap":
            steps[level] = f"{level} never overlapped with the comparison of the others. {ONLY_AN_EXPERIMENT}"
        elif units[level] and status in ("no_overlap", "insufficient_data") and study.design in UNRANDOMIZED:
            steps[level] = find_obstacle(
                study.frame, study.held_equal, component, level, rivals
            ) or _more_clusters(study, level)
    if len(ranked) > 1:
        first, second = ranked["level"][:2]
        for gap, se in (
            pairs.filter(metric=OVERALL, level=first, other=second).select("net_improvement", "se").rows()
        ):
            if se:
                sizes = {first: units[first], second: units[second]}
                steps[first] = why_waiting_fails(study.between(first, second)) or _close_call(
                    sizes, unit, gap, se, study.question.alpha
                )
    return {level: step for level, step in steps.items() if step}


def why_waiting_fails(study: Study) -> str | None:
    """None if more sessions would narrow the interval."""
    if study.design == BEFORE_AFTER:
        return f"More sessions cannot tell a small jump from drift. {ONLY_AN_EXPERIMENT}"
    if (study.comparison or "").startswith("between"):
        return (
            f"More sessions will help little while nobody tries both on the same work. {ONLY_AN_EXPERIMENT}"
        )
    return None


def _close_call(sizes: dict[str, int], unit: str, gap: float, se: float, alpha: float) -> str:
    """Sizes the comparison for the threshold that a nightly headline has to pass."""
    gap = max(gap, _SMALLEST_GAP)
    each = sessions_needed(se**2 / sum(1 / n for n in sizes.values()), gap, alpha / NIGHTS)
    if (most := max(sizes.values())) > each:
        # The larger side has some to spare.
        each = math.ceil(1 / (2 / each - 1 / most))
    wanted = [f"{_more(_rounded(each - n), unit)} of {level}" for level, n in sizes.items() if n < each]
    if not wanted:
        return f"The sessions are enough for a gap of {100 * gap:.1f} points. An experiment would settle it."
    return f"To settle a gap of {100 * gap:.1f} points would take about {' and '.join(wanted)}."


def _more_clusters(study: Study, level: str) -> str | None:
    cluster = pl.col("cluster").fill_null(-1 - pl.col("position").cast(pl.Int64))
    lacking = MIN_CLUSTERS - study.frame.filter(level=level).select(cluster.n_unique()).item()
    return (
        f"{level} needs sessions of {_more(lacking, study.clustered_by)} to be ranked."
        if lacking > 0
        else None
    )


def _more(number: int, noun: str) -> str:
    return f"{number:,} more {noun}{'s' * (number != 1)}"


def _rounded(number: int) -> int:
    """Up, to two significant digits."""
    step: int = 10 ** max(len(str(number)) - 2, 0)
    return -(-number // step) * step

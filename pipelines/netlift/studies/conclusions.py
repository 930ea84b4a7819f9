"""What a leaderboard may conclude: its self-checks, the veto on its leader, and what would settle it."""

from collections.abc import Mapping

import polars as pl

from netlift.inference import OVERALL
from netlift.studies.next_steps import next_steps
from netlift.studies.observational.design import UNRANDOMIZED
from netlift.studies.self_checks import as_table, leader_veto, run_self_checks
from netlift.studies.study import Study


def conclude(
    study: Study, component: str, leaderboard: pl.DataFrame, pairs: pl.DataFrame, *, is_whole: bool
) -> dict[str, pl.DataFrame | None]:
    """`leaderboard`, with `leader_veto` and `next_step`, and `self_checks`.

    A narrower scope than the whole is checked only if it could name a leader.
    """
    level, is_overall = pl.col("level"), pl.col("metric") == OVERALL
    first = min(leaderboard.filter(is_overall, rank=1)["level"], default=None)
    lead = pairs.filter(is_overall, level.eq_missing(first), status="ok").with_columns(
        effect="net_improvement"
    )
    could_lead = len(lead) and (lead["p_adjusted"] <= study.question.alpha).all()
    weights = {column: weight for column, weight in study.question.overall.items() if weight}
    checks = []
    if study.design in UNRANDOMIZED and weights and (is_whole or could_lead):
        checks = run_self_checks(study, weights, lead)
    vetoes = {}
    if first is not None:
        vetoes[first] = leader_veto(first, study.missed_work, checks) or _outcome_veto(study, first, pairs)
    words: dict[str, Mapping[str, str | None]] = {
        "leader_veto": vetoes,
        "next_step": next_steps(study, component, leaderboard, pairs),
    }
    leaderboard = leaderboard.with_columns(
        pl.when(is_overall)
        .then(level.replace_strict(texts, default=None, return_dtype=pl.String))
        .alias(name)
        for name, texts in words.items()
    )
    return {"leaderboard": leaderboard, "self_checks": as_table(checks)}


def _outcome_veto(study: Study, first: str, pairs: pl.DataFrame) -> str | None:
    behind = pairs.filter(pl.col("ci_high") < 0, level=first, metric="task_success", status="ok")
    if study.uneven_grading and len(behind):
        return f"{first} is behind on outcomes, which are recorded unequally. Record every session's."
    return None

"""Leads that may come from which sessions were graded, and not from how they went.

`result_credit` is the recorded outcome or, with none, the evidence. The two have different means, so equal
levels differ on it if one is graded more often. That can also be real, as when crashes record no outcome.
"""

import math

from netlift.studies.study import Study

# Each is measured in one way for every level, so either can bear such a lead out.
UNMIXED = ("task_success", "evidence")
_CREDIT, _OUTCOME = "metric:result_credit", "metric:task_success"
_Z_CLEAR, _LEAST_GAP = 3.0, 0.02


def grading_veto(study: Study, level: str, other: str) -> str | None:
    """Why `level`'s lead over `other` on overall does not count, unless one of UNMIXED shows it too."""
    if not study.question.overall.get(_CREDIT) or _OUTCOME not in study.frame.columns:
        return None
    scored = study.frame.select("level", _CREDIT, _OUTCOME).drop_nulls(_CREDIT)
    own, rival = (scored.filter(level=name)[_OUTCOME] for name in (level, other))
    if own.is_empty() or rival.is_empty():
        return None
    first, second = own.count() / len(own), rival.count() / len(rival)
    pooled = (own.count() + rival.count()) / (len(own) + len(rival))
    error = math.sqrt(pooled * (1 - pooled) * (1 / len(own) + 1 / len(rival)))
    if abs(first - second) <= max(_Z_CLEAR * error, _LEAST_GAP):
        return None
    return (
        f"{level} is ahead, but {first:.0%} of its sessions have a recorded outcome, against {second:.0%} "
        f"for {other}, and neither task_success nor evidence shows the lead. Record an outcome for all."
    )

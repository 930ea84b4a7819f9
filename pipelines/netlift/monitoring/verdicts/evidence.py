"""What keeps a candidate from shipping because it, or its users, did less."""

from collections.abc import Mapping
from dataclasses import dataclass

from netlift.config.monitoring import Experiment
from netlift.inference.sequential import Gap
from netlift.monitoring.verdicts.trial import EVIDENCE, Trial

SWITCH = "model_switch"
# These rest on what the agent spent or ran, and not on what users said. Giving up early improves them too.
_EFFORT = frozenset((
    "cost_usd", "total_tokens", "duration_seconds", "false_claim", "unrepaired_failure", "tool_error",
    "tool_hallucination", "environment_error_count", "shell_error_count", "shell_reliability",
    "shell_first_pass", "shell_recovery", "shell_recovery_steps", "shell_streak",
))  # fmt: skip
_DEFAULTS = Experiment(baseline="", candidate="")


@dataclass(frozen=True)
class Backing:
    """A gap in evidence whose lower bound must clear `threshold`, and what to say if it does not."""

    gap: Gap | None
    threshold: float
    unmet: str


def required_backing(trial: Trial) -> Backing | None:
    """None if the primary metric is itself evidence."""
    plan = trial.plan
    # A workspace's own metric where lower is better counts trouble, which silence improves. Where higher is
    # better, one from a side table is an outcome, and one from the logs may rise as the agent does less.
    own = {m.name: m.origin for m in trial.metrics if m.origin != "built_in" and m.direction > 0}
    evidence = EVIDENCE | {name for name, origin in own.items() if origin == "side_table"}
    if plan.metric in evidence:
        return None
    if plan.metric == "confirmation":
        # It is the last verdict, so it also rises when a later objection goes unsaid.
        gap = trial.gap("confirmation_credit")
    else:
        weights = {name: weight for name, weight in trial.overall_weights.items() if name in evidence}
        gap = trial.blend(weights) or trial.gap("result_credit")
    if plan.metric in _EFFORT or plan.metric in own:
        unmet = "Doing less would improve it too, and a loss in the work that gets done is not ruled out."
        return Backing(gap, -plan.guardrail_margin, unmet)
    unmet = (
        "Less trouble alone never ships a model, as users may be leaving in silence: success, confirmation, "
        "praise, passed checks and commits do not bear the result out."
    )
    return Backing(gap, min(plan.margin, 0), unmet)


def excused_by_checking(trial: Trial, margins: Mapping[str, float]) -> list[str]:
    """The default guards that count failed checks. They hold nothing against a candidate that checks more."""
    plan, verified = trial.plan, trial.gap("verified")
    if verified is None or verified.low(plan.alpha) <= 0:
        return []
    return [
        *["shell_reliability"] * (margins == dict.fromkeys(_DEFAULTS.guardrails, plan.guardrail_margin)),
        *["abandonment"] * (plan.tripwires == _DEFAULTS.tripwires),
    ]

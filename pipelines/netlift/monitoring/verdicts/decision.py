"""The decision rule of an experiment: ship, hold, stop or invalid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

import msgspec
from msgspec.structs import replace

from netlift.config.monitoring import Experiment
from netlift.inference.overlap import MIN_CLUSTERS
from netlift.inference.question import MIN_UNITS, OVERALL
from netlift.inference.sequential import Gap
from netlift.monitoring.number_format import amount, count
from netlift.monitoring.verdicts.evidence import SWITCH, excused_by_checking, required_backing
from netlift.monitoring.verdicts.trial import OUTCOME, Trial

Decision = Literal["ship", "hold", "stop", "invalid"]

# Alpha is split among the bounds that can give identical arms a verdict: both of the primary metric, and the
# guardrails' upper ones. Further conditions for shipping only lower the error rate, so they take no share.
_PRIMARY_SHARE = 0.35
_GUARDRAIL_SHARE = 0.3
# The normal quantile for a power of 80%.
_Z_POWER = 0.8416
_SMALLEST_RATE_GAP = 0.01
# As strict as the sample-ratio check, since missing outcomes are a kind of mismatch.
_MISSING_OUTCOMES_ALPHA = 0.001


class Guardrail(msgspec.Struct, frozen=True):
    metric: str
    margin: float
    # Whether it must pass for the candidate to ship. A tripwire need not.
    required: bool
    status: Literal["passed", "undecided", "failed", "skipped"]
    effect: float | None = None
    low: float | None = None
    high: float | None = None


class Verdict(msgspec.Struct, frozen=True, kw_only=True):
    """A row of the `verdicts` table. Effects are signed so that positive is good."""

    verdict: Decision
    reason: str
    effect: float | None = None
    low: float | None = None
    high: float | None = None
    metric: str
    margin: float
    baseline: str
    candidate: str
    component: str
    experiment: str | None
    as_of: date
    design: str | None = None
    unit: str | None = None
    n_baseline: int = 0
    n_candidate: int = 0
    detectable_effect: float | None = None
    days_remaining: int | None = None
    guardrails: tuple[Guardrail, ...] = ()


@dataclass(frozen=True)
class _Condition:
    """A lower bound that must clear a threshold for the candidate to ship."""

    gap: Gap | None
    alpha: float
    threshold: float
    unmet: str
    is_rate: bool = True

    @property
    def is_met(self) -> bool:
        return self.gap is not None and self.gap.low(self.alpha) > self.threshold

    def growth(self) -> float:
        """By what factor the data must grow to settle it, if the estimate stays where it is."""
        if self.gap is None:
            return math.inf
        distance = max(abs(self.gap.effect - self.threshold), _SMALLEST_RATE_GAP if self.is_rate else 0)
        factors = (1.05**step for step in range(1, 240))
        return next(
            (f for f in factors if self.gap.effect - self.gap.low(self.alpha, f) < distance), math.inf
        )


def margins(plan: Experiment) -> dict[str, float]:
    given = plan.guardrails
    return given if isinstance(given, dict) else dict.fromkeys(given, plan.guardrail_margin)


def undecided(plan: Experiment, as_of: date, verdict: Decision, reason: str) -> Verdict:
    return Verdict(
        verdict=verdict,
        reason=reason,
        metric=plan.metric,
        margin=plan.margin,
        baseline=plan.baseline,
        candidate=plan.candidate,
        component=plan.component or "model",
        experiment=plan.name,
        as_of=as_of,
    )


def decide(trial: Trial, plan: Experiment, as_of: date) -> Verdict:
    verdict = replace(
        undecided(plan, as_of, "invalid", trial.invalid_reason or ""),
        experiment=trial.experiment,
        design=trial.design,
        unit=trial.unit,
        n_baseline=trial.n_baseline,
        n_candidate=trial.n_candidate,
    )
    if not trial.invalid_reason:
        verdict = _Analysis(trial, plan).conclude(verdict)
    return replace(verdict, reason=" ".join((verdict.reason, *trial.notes)))


class _Analysis:
    def __init__(self, trial: Trial, plan: Experiment) -> None:
        self._trial, self._plan = trial, plan
        self._is_rate = {OVERALL: True} | {metric.name: metric.is_rate for metric in trial.metrics}

    def conclude(self, verdict: Verdict) -> Verdict:
        plan, alpha = self._plan, self._plan.alpha * _PRIMARY_SHARE
        if (gap := self._trial.gap(plan.metric)) is None:
            return self._too_early(verdict)
        guardrails = self._guardrails()
        effect, low, high = gap.effect, gap.low(alpha), gap.high(alpha)
        detectable = effect - low + _Z_POWER * gap.se
        verdict = replace(
            verdict,
            effect=effect,
            low=low,
            high=high,
            detectable_effect=detectable,
            guardrails=guardrails,
        )
        found = f"{plan.metric} is {self._interval_text(plan.metric, effect, low, high)}"
        failed = [g for g in guardrails if g.status == "failed"]
        unmet = [each for each in self._conditions(gap, alpha, guardrails) if not each.is_met]
        if high < min(plan.margin, 0):
            decision, reason = "stop", f"{plan.candidate} is clearly worse than {plan.baseline}: {found}."
        elif failed:
            worse = " and ".join(
                f"{g.metric}, {self._interval_text(g.metric, g.effect, g.low, g.high)}" for g in failed
            )
            decision = "stop"
            reason = f"{plan.candidate} is clearly worse than {plan.baseline} on {worse}. Its {found}."
        elif not unmet:
            claim = "beats" if plan.margin >= 0 else "is within the margin of"
            passed = ", ".join(g.metric for g in guardrails if g.required and g.status == "passed")
            decision, reason = "ship", f"{plan.candidate} {claim} {plan.baseline}: {found}."
            reason += f" Guardrails passed: {passed}." if passed else ""
        else:
            growth = math.inf if self._trial.dead_end else max(each.growth() for each in unmet)
            days = self._days(growth)
            verdict, decision = replace(verdict, days_remaining=days), "hold"
            size = amount(detectable, self._is_rate[plan.metric], signed=False)
            reason = (
                f"Against {plan.baseline}, {plan.candidate}'s {found}. {' '.join(n.unmet for n in unmet)} "
                f"The smallest effect that this much data can detect is about {size}. "
                f"{self._wait_text(growth)}"
            )
        if excused := [g.metric for g in guardrails if g.status == "skipped" and g.effect is not None]:
            reason += f" Skipped, as {plan.candidate} checks more of its work: {', '.join(excused)}."
        if skipped := [g.metric for g in guardrails if g.status == "skipped" and g.effect is None]:
            reason += f" Skipped, as the logs do not show them in both arms: {', '.join(skipped)}."
        return replace(verdict, verdict=decision, reason=reason)

    def _guardrails(self) -> tuple[Guardrail, ...]:
        plan, required = self._plan, margins(self._plan)
        # Users who turn to another model are never within a margin.
        watched = {name: 0 if name == SWITCH else plan.guardrail_margin for name in plan.tripwires} | required
        watched.pop(plan.metric, None)
        guardrails = []
        for name, margin in watched.items():
            guardrail = Guardrail(name, margin, name in required, "undecided")
            if gap := self._trial.gap(name):
                low, high = gap.low(plan.alpha), gap.high(plan.alpha * _GUARDRAIL_SHARE / len(watched))
                status = "passed" if low > -margin else "failed" if high < 0 else "undecided"
                if status != "passed" and name in excused_by_checking(self._trial, required):
                    status = "skipped"
                guardrail = replace(guardrail, status=status, effect=gap.effect, low=low, high=high)
            elif not self._trial.measured(name):
                guardrail = replace(guardrail, status="skipped")
            guardrails.append(guardrail)
        return tuple(sorted(guardrails, key=lambda guardrail: not guardrail.required))

    def _conditions(self, gap: Gap, alpha: float, guardrails: Sequence[Guardrail]) -> list[_Condition]:
        plan, is_rate = self._plan, self._is_rate[self._plan.metric]
        goal = f"the margin of {amount(plan.margin, is_rate)}" if plan.margin else "zero"
        conditions = [
            _Condition(gap, alpha, plan.margin, f"Its lower bound has not cleared {goal}.", is_rate)
        ]
        if conditions[0].is_met and (backing := required_backing(self._trial)):
            conditions.append(_Condition(backing.gap, plan.alpha, backing.threshold, backing.unmet))
        if self._trial.veto:
            conditions.append(_Condition(None, alpha, 0, self._trial.veto))
        if lost := self._missing_outcomes():
            unmet = (
                f"{plan.candidate}'s share of sessions with a recorded outcome is "
                f"{amount(lost, True, signed=False)} lower, so its failures may be going unrecorded. "
                "Record an outcome for the sessions that crash or are left."
            )
            conditions.append(_Condition(None, _MISSING_OUTCOMES_ALPHA, 0, unmet))
        for g in guardrails:
            # To stop takes a share of alpha. To hold takes none, so a plainer rise is enough.
            if g.metric == SWITCH and g.status == "undecided" and not g.required:
                if (rise := self._trial.gap(SWITCH)) and rise.high(plan.alpha) < 0:
                    unmet = f"More of {plan.candidate}'s users turn to another model ({SWITCH})."
                    conditions.append(_Condition(None, plan.alpha, 0, unmet))
            elif g.required and g.status == "undecided":
                fit, is_rate = self._trial.gap(g.metric), self._is_rate[g.metric]
                seen = (
                    self._interval_text(g.metric, g.effect, g.low, g.high) if fit else "too rarely measured"
                )
                loss = amount(g.margin, is_rate, signed=False)
                unmet = f"The guardrail {g.metric} is {seen}, so a loss of {loss} is not ruled out."
                conditions.append(_Condition(fit, plan.alpha, -g.margin, unmet, is_rate))
        return conditions

    def _missing_outcomes(self) -> float:
        """How much less often the candidate has an outcome, if clearly so and the verdict rests on them."""
        plan, recorded = self._plan, self._trial.recorded_gap()
        matters = plan.metric in (OVERALL, OUTCOME) or OUTCOME in margins(plan)
        if recorded is None or not matters or self._trial.gap(OUTCOME) is None:
            return 0
        return -recorded.effect if recorded.high(_MISSING_OUTCOMES_ALPHA) < 0 else 0

    def _too_early(self, verdict: Verdict) -> Verdict:
        trial, plan, measured = self._trial, self._plan, self._trial.measured(self._plan.metric)
        smaller = min(verdict.n_baseline, verdict.n_candidate)
        if smaller >= MIN_UNITS and not measured:
            reason = f"The logs do not show {plan.metric} in both arms. Record it, or choose another metric."
            return replace(verdict, verdict="hold", reason=reason)
        users = f", from at least {MIN_CLUSTERS} users" if smaller >= MIN_UNITS else ""
        reason = (
            f"Too little data: {plan.baseline} has {count(verdict.n_baseline, trial.unit)} and "
            f"{plan.candidate} has {verdict.n_candidate:,}. A bound needs {MIN_UNITS} in each with "
            f"{plan.metric} measured{users}, on comparable work."
        )
        days = self._days(MIN_UNITS / measured) if 0 < measured < MIN_UNITS else None
        if trial.waiting:
            reason += (
                f" Another {trial.waiting:,} are in their follow-up of {24 * trial.follow_up_days:g} hours."
            )
            days = days or math.ceil(trial.follow_up_days)
        if days:
            reason += f" A first bound is about {count(days, 'day')} away."
        return replace(verdict, verdict="hold", reason=reason, days_remaining=days)

    def _days(self, growth: float) -> int | None:
        if not self._trial.units_a_day or math.isinf(growth):
            return None
        units = self._trial.n_baseline + self._trial.n_candidate
        return math.ceil((growth - 1) * units / self._trial.units_a_day)

    def _wait_text(self, growth: float) -> str:
        trial, plan = self._trial, self._plan
        if trial.dead_end:
            return trial.dead_end
        needed = ""
        if not math.isinf(growth):
            old, new = (math.ceil((growth - 1) * n) for n in (trial.n_baseline, trial.n_candidate))
            more = count(old, f"more {trial.unit}")
            needed = f" It takes about {more} on {plan.baseline} and {new:,} on {plan.candidate}."
        if (days := self._days(growth)) is not None:
            wait = count(days, "more day")
            return f"If the estimates stay as they are, about {wait} should settle it.{needed}"
        if not trial.units_a_day:
            return f"No new {trial.unit} has entered in the last week, so waiting will not settle it.{needed}"
        return "There is no telling yet how many days remain."

    def _interval_text(self, metric: str, effect: float | None, low: float | None, high: float | None) -> str:
        first, *bounds = (amount(value or 0, self._is_rate[metric]) for value in (effect, low, high))
        return f"{first} ({' to '.join(bound.removesuffix(' points') for bound in bounds)})"

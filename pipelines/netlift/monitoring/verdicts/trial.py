"""The leaderboard's study, narrowed to one experiment and to the units that have finished."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta

import msgspec
import polars as pl

from netlift.config.estimation import Estimation
from netlift.config.monitoring import Experiment
from netlift.inference import OVERALL, Comparison
from netlift.inference.question import MIN_UNITS
from netlift.inference.sequential import Gap
from netlift.monitoring.number_format import count
from netlift.monitoring.verdicts.population import Population, find_population
from netlift.studies.components import MODEL, column_of
from netlift.studies.metric_weights import RESULT_PARTS, choose_weights
from netlift.studies.next_steps import why_waiting_fails
from netlift.studies.observational.design import UNRANDOMIZED
from netlift.studies.observational.obstacles import find_obstacle
from netlift.studies.self_checks import leader_veto, run_self_checks
from netlift.studies.study import Study, estimate_study, plan_study
from netlift.warehouse.analysis import Metric, Window
from netlift.warehouse.scopes import ALL

OUTCOME = "task_success"
# The metrics that a user's silence cannot improve.
EVIDENCE = frozenset(
    (OUTCOME, "result_credit", "evidence", "verified", "confirmation_credit", "praise", "praise_credit")
)
_RECORDED = "recorded"
_ENROLMENT_DAYS = 7
_MIXED = "The arms record outcomes unequally often, which alone moves this metric. Decide on overall."


@dataclass(frozen=True, kw_only=True)
class Trial:
    """An experiment's estimates. Gaps are candidate minus baseline, signed so that positive is good."""

    plan: Experiment
    metrics: tuple[Metric, ...]
    comparison: Comparison | None = None
    experiment: str | None = None
    design: str = "randomized"
    unit: str = "session"
    n_baseline: int = 0
    n_candidate: int = 0
    units_a_day: float = 0
    follow_up_days: float = 0
    # Units of the two arms that are still being followed.
    waiting: int = 0
    # Why no effect can be trusted.
    invalid_reason: str | None = None
    notes: tuple[str, ...] = ()
    # Why the candidate may not ship whatever its bounds, and why more sessions would not help.
    veto: str | None = None
    dead_end: str | None = None

    def gap(self, metric: str) -> Gap | None:
        """None if the two arms cannot be compared on it."""
        return self.blend({metric: 1})

    def blend(self, weights: Mapping[str, float]) -> Gap | None:
        """The weighted mean of those of the metrics that the arms can be compared on."""
        columns = self._columns()
        usable = {n: w for n, w in weights.items() if w and n in columns and self._gap({columns[n][0]: 1})}
        total = sum(usable.values())
        return self._gap({columns[name][0]: columns[name][1] * w / total for name, w in usable.items()})

    def recorded_gap(self) -> Gap | None:
        """In the share of randomized sessions that have a recorded outcome."""
        return self._gap({_RECORDED: 1}) if self.design == "randomized" else None

    def measured(self, metric: str) -> int:
        """The units of the smaller arm in which the metric was measured."""
        if self.comparison is None or metric not in self._columns():
            return 0
        rows = self.comparison.effects.filter(metric=self._columns()[metric][0])
        units = dict(rows.select("level", "n_units").rows())
        return int(min(units.get(self.plan.baseline, 0), units.get(self.plan.candidate, 0)))

    @property
    def overall_weights(self) -> dict[str, float]:
        used = self.comparison.overall_weights if self.comparison else {}
        return {metric.name: abs(used[metric.column]) for metric in self.metrics if metric.column in used}

    def _columns(self) -> dict[str, tuple[str, int]]:
        return {OVERALL: (OVERALL, 1)} | {m.name: (m.column, m.direction) for m in self.metrics}

    def _gap(self, weights: Mapping[str, float]) -> Gap | None:
        return (
            self.comparison.gap(self.plan.candidate, self.plan.baseline, weights) if self.comparison else None
        )


def run_trial(window: Window, plan: Experiment, settings: Estimation, absent: pl.DataFrame) -> Trial:
    """`window` holds all history. `absent` are the assigned units that never had a session."""
    window = replace(window, experiments=(plan,))
    chosen = find_population(window, plan, absent)
    if chosen.meanwhile and (trial := _run(window, chosen.meanwhile, plan, settings)).gap(plan.metric):
        return trial
    return _run(window, chosen, plan, settings)


def _run(whole: Window, chosen: Population, plan: Experiment, settings: Estimation) -> Trial:
    component, arms = plan.component or MODEL, [plan.baseline, plan.candidate]
    window, population, name, invalid_reason = chosen.window, chosen.name, chosen.experiment, chosen.mismatch
    notes = list(chosen.notes)
    no_overlap = (
        f"No overlap: {plan.baseline} and {plan.candidate} never served the same kind of work in the same "
        "week or phase, so nothing can be compared. Run them side by side."
    )
    if window.sessions.filter(population=population).drop_nulls(column_of(component)).is_empty():
        return Trial(plan=plan, metrics=window.metrics, experiment=name, invalid_reason=no_overlap)

    scoring = choose_weights(whole, whole.sessions.filter(population=population), settings.weights)
    # Bounds that hold at every look need evidence that only accumulates, so nothing decays.
    rules = msgspec.structs.replace(settings, baseline="uniform", permutations=0, half_life_days=None)
    study = plan_study(window, population, component, ALL, scoring, rules, levels=arms).between(*arms)
    if study.comparison:
        notes.append(f"They are compared {study.comparison}.")
    horizon = datetime.combine(window.as_of + timedelta(1), time())
    frame = study.frame
    if population == "benchmark":
        frame = frame.with_columns(unit_id="position", is_user=False, hours=0, followed_until=None)
    frame = frame.with_columns(is_done=(pl.col("followed_until") <= horizon).fill_null(True))
    own = frame.filter(pl.col("level").is_in(arms))
    units = own.sort("started_at").unique("unit_id", keep="first", maintain_order=True)
    done = units.filter("is_done")
    comparison = None if invalid_reason else _estimate(study, frame.filter("is_done"), plan)
    if comparison and comparison.clusters_dropped:
        users = count(frame["user"].n_unique(), "user")
        notes.append(f"With only {users}, sessions count as independent: it holds for them only.")
    trial = Trial(
        plan=plan,
        metrics=window.metrics,
        comparison=comparison,
        experiment=name,
        design=study.design,
        unit="user" if own["is_user"].any() else "session",
        n_baseline=done.filter(level=plan.baseline).height,
        n_candidate=done.filter(level=plan.candidate).height,
        units_a_day=_units_per_day(units["started_at"].drop_nulls(), horizon),
        follow_up_days=frame.select(pl.max("hours")).item() / 24,
        waiting=units.height - done.height,
        invalid_reason=invalid_reason,
        notes=(*notes, *study.notes, *(comparison.notes if comparison else ())),
        veto=chosen.veto or (_MIXED if study.uneven_grading and plan.metric in RESULT_PARTS else None),
    )
    if study.design in UNRANDOMIZED:
        return _checked(trial, replace(study, frame=frame.filter("is_done")), no_overlap)
    overlaps = chosen.is_planned or (own.group_by("block").agg(pl.n_unique("level"))["level"] > 1).any()
    if invalid_reason or overlaps or trial.gap(plan.metric):
        return trial
    return replace(trial, invalid_reason=no_overlap)


def _checked(trial: Trial, study: Study, no_overlap: str) -> Trial:
    """An observational trial, with the leaderboard's self-checks and its reasons for having no estimate."""
    plan, component = trial.plan, trial.plan.component or MODEL
    if (gap := trial.gap(plan.metric)) is None:
        if trial.gap(OVERALL):
            return trial
        if obstacle := find_obstacle(
            study.frame, study.held_equal, component, plan.candidate, [plan.baseline]
        ):
            return replace(trial, invalid_reason=f"No overlap: {obstacle}")
        statuses = trial.comparison.effects.filter(level=plan.candidate)["status"] if trial.comparison else ()
        is_apart = "no_overlap" in statuses and trial.measured(plan.metric) >= MIN_UNITS
        return replace(trial, invalid_reason=no_overlap) if is_apart else trial
    trial = replace(trial, dead_end=why_waiting_fails(study))
    if (low := gap.low(plan.alpha)) <= plan.margin:
        if plan.candidate in study.missed_work:
            return replace(
                trial, dead_end="It cannot ship until it has been tried on the work that it missed."
            )
        return trial
    weights = {column: weight for column, weight in study.question.overall.items() if weight}
    if plan.metric != OVERALL:
        weights = {metric.column: metric.direction for metric in trial.metrics if metric.name == plan.metric}
        study = replace(study, question=replace(study.question, spans={}))
    lead = pl.DataFrame(
        {"level": plan.candidate, "other": plan.baseline, "effect": gap.effect, "ci_low": low}
    )
    veto = leader_veto(plan.candidate, study.missed_work, run_self_checks(study, weights, lead))
    return replace(trial, veto=veto or trial.veto)


def _estimate(study: Study, finished: pl.DataFrame, plan: Experiment) -> Comparison | None:
    if not {plan.baseline, plan.candidate} <= set(finished["level"].unique()):
        return None
    wanted = {plan.metric, *EVIDENCE, *plan.guardrails, *plan.tripwires}
    scored = {column: weight for column, weight in study.question.overall.items() if weight}
    outcomes = [m.column for m in study.metrics if m.name in wanted or m.column in scored]
    has_outcome = (pl.col(m.column).is_not_null() for m in study.metrics if m.name == OUTCOME)
    frame = finished.with_columns(pl.any_horizontal(False, *has_outcome).alias(_RECORDED))
    question = replace(
        study.question, outcomes=(*outcomes, _RECORDED), overall=scored, baseline=(plan.baseline,)
    )
    return estimate_study(replace(study, frame=frame, question=question))


def _units_per_day(starts: pl.Series, horizon: datetime) -> float:
    if starts.is_empty():
        return 0
    days: int = min(_ENROLMENT_DAYS, (horizon.date() - starts[0].date()).days)
    return int((starts >= horizon - timedelta(days)).sum()) / max(days, 1)

"""`netlift why`: the published leaderboard's study, explained for two of its levels."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import duckdb
import polars as pl

from netlift.assembly.transcripts import read_steps
from netlift.config import Config
from netlift.config.monitoring import Experiment
from netlift.errors import UsageError
from netlift.inference import OVERALL
from netlift.lake import open_lake
from netlift.monitoring.verdicts.decision import Verdict
from netlift.monitoring.verdicts.evaluation import declared_plan, evaluate_experiment, with_window
from netlift.reporting import formatting
from netlift.reporting.leaderboard import Report, read_report
from netlift.reporting.why import sentences
from netlift.reporting.why.private_page import transcribe, write_page
from netlift.steps.results import plan_whole_study, read_input
from netlift.studies.components import MODEL
from netlift.studies.self_checks import run_self_checks
from netlift.studies.why.explain import explain_gaps
from netlift.studies.why.figures import Explanation, Figure, Pair
from netlift.studies.why.matching import Match, match_sessions
from netlift.warehouse.explanation import read_story
from netlift.warehouse.failures import read_session_details
from netlift.warehouse.scopes import ALL
from netlift.workspace import Workspace


@dataclass(frozen=True)
class Answer:
    explanation: Explanation
    component: str
    as_of: date
    window_days: int | None
    about: str
    recommendation: str
    verdict: Verdict | None
    matches: tuple[Match, ...]


def answer(
    database: duckdb.DuckDBPyConnection, asked: Experiment, population: str | None, config: Config
) -> Answer:
    plan = declared_plan(database, asked, config.experiments)
    pair, component = Pair(plan.baseline, plan.candidate), plan.component or MODEL
    report = read_report(database)
    population, is_ranked = _choose_population(report, component, pair, population)
    assert report.as_of is not None
    window = read_input(database, report.as_of, report.window_days, config)
    if window.sessions.filter(population=population).is_empty():
        raise UsageError("The leaderboard's sessions have been erased since. Run `netlift run` first.")
    study = plan_whole_study(window, population, component, config.estimation)
    if not is_ranked and pair.baseline in study.frame["level"]:
        # As in a verdict: two levels may overlap with each other, and not with the board's main group.
        study = replace(study, question=replace(study.question, baseline=(pair.baseline,)))
    details = read_session_details(database, window)
    published: pl.DataFrame = database.table("comparisons").pl()
    published = published.filter(population=population, component=component, scope=ALL.name)
    [found] = explain_gaps(
        study,
        details,
        [pair],
        published,
        lambda study, lead: run_self_checks(study, study.question.overall, lead),
    )
    config = with_window(config, report.window_days)
    verdict: Verdict | None = evaluate_experiment(database, plan, report.as_of, config)
    if verdict and (verdict.design == "paired") != (population == "benchmark"):
        verdict = None
    found = _beside_verdict(_beside_leaderboard(found, published), verdict)
    confidence = f"{100 * (1 - config.estimation.alpha):g}%"
    return Answer(
        found,
        component,
        report.as_of,
        report.window_days,
        about=f"{formatting.period(report)}. Intervals are {confidence}.",
        recommendation=sentences.recommendation(found, confidence, verdict),
        verdict=verdict,
        matches=tuple(match_sessions(study, details, found)),
    )


def publish_privately(
    database: duckdb.DuckDBPyConnection, workspace: Workspace, config: Config, given: Answer
) -> Path:
    """The caller has held the writer's lock since before it opened the warehouse."""
    found, keep_text = given.explanation, config.privacy.keep_text
    ids = [session for match in given.matches for session in (match.baseline, match.candidate)]
    steps = read_steps(workspace, open_lake(workspace, config), ids)
    matches = []
    for match in given.matches:
        sides = (found.baseline, match.baseline), (found.candidate, match.candidate)
        both = [
            transcribe(level, read_story(database, s), steps[s], keep_text=keep_text) for level, s in sides
        ]
        matches.append((match, both))
    return write_page(workspace, found, matches, about=given.about, recommendation=given.recommendation)


def _choose_population(report: Report, component: str, pair: Pair, asked: str | None) -> tuple[str, bool]:
    """Live sessions, unless only the benchmark can compare the two. And whether the board ranks both."""
    choices = []
    for board in report.main_boards:
        levels = [level for level in board.levels if level.name in pair]
        if board.component == component and asked in (None, board.population) and len(levels) == 2:
            is_ranked = all(level.is_estimated(OVERALL) for level in levels)
            choices.append((not is_ranked, board.population != "live", board.population))
    if not choices:
        raise UsageError(
            f"No {asked + ' ' if asked else ''}leaderboard has both {pair.baseline} and {pair.candidate}. "
            "If one was used before its window, try `netlift run --window all`."
        )
    is_unranked, _, population = min(choices)
    return population, not is_unranked


def _beside_leaderboard(found: Explanation, published: pl.DataFrame) -> Explanation:
    rows = published.filter(level=found.candidate, other=found.baseline, metric=OVERALL)
    stored, gap = rows["net_improvement"].first(), found.overall.effect
    if not isinstance(stored, float) or gap is None or formatting.points(stored) == formatting.points(gap):
        return found
    note = (
        f"The published gap is {formatting.points(stored)} points: the settings or the sessions have changed "
        "since. Run `netlift run`, so that this gap is tested too."
    )
    return replace(found, notes=(note, *found.notes))


def _beside_verdict(found: Explanation, verdict: Verdict | None) -> Explanation:
    """The verdict's bounds also hold at every look, so a gap that they settle is not called chance."""
    gap: Figure = found.overall
    if not verdict or verdict.metric != OVERALL or verdict.effect is None or gap.effect is None:
        return found
    lows, highs = (verdict.low or 0, gap.ci_low or 0), (verdict.high or 0, gap.ci_high or 0)
    gap = replace(gap, significant=gap.significant or min(lows) > 0 or max(highs) < 0)
    notes = found.notes
    if (effect := formatting.points(verdict.effect)) != formatting.points(gap.effect):
        notes += (
            f"This is the leaderboard's gap. That of netlift compare is {effect} points: "
            "it takes all history, one experiment, and only the units whose follow-up has ended.",
        )
    return replace(found, figures=(gap, *found.figures[1:]), notes=notes)

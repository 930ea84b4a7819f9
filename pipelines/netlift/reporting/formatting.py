"""Formats numbers, labels and stock sentences for every form of the report. Nothing here is escaped."""

from collections.abc import Sequence
from dataclasses import dataclass

from netlift.reporting.disclosure import MIN_USERS
from netlift.reporting.leaderboard import Board, Estimate, Report

MISSING = "–"
_MOST_STEPS = 3
DESIGNS = {
    "randomized": "Assignment was randomised, so differences can be read as cause and effect.",
    "paired": "Paired: each is compared with the others on the same tasks.",
    "observational": "Not randomised: adjusted for the kind of task, but other differences may remain.",
}
BASELINES = {
    "uniform": "the average",
    "traffic": "the traffic-weighted average",
    "others": "the average of the others",
}
# For each status: the text shown instead of an interval, and what it means.
STATUSES = {
    "insufficient_data": (
        "too little data",
        "an estimate needs 30 sessions, and in a team's logs enough users",
    ),
    "no_overlap": (
        "no overlap",
        "it and the others never did like work, for the same people, at the same time",
    ),
    "no_variance": ("never varied", "the outcome was the same in every session"),
    "single_level": ("no rival", "nothing else has enough data to compare it with"),
}
_LABELS = {
    "cost_usd": "Cost",
    "duration_seconds": "Duration",
    "praise_vs_complaint": "Praise vs complaint",
}
# What a gain means where less is better, so that "+3" does not read as more of a bad thing.
_GAINS = {
    "abandonment": "Less abandonment",
    "complaint": "Fewer complaints",
    "correction": "Fewer corrections",
    "correction_recurrence": "Fewer repeated corrections",
    "correction_turns": "Fewer turns to settle",
    "duration_seconds": "Less time",
    "false_claim": "Fewer false claims",
    "interruption": "Fewer interruptions",
    "model_switch": "Fewer model switches",
    "shell_recovery_steps": "Fewer steps to recover",
    "tool_error": "Fewer tool errors",
    "tool_hallucination": "Fewer invalid tool calls",
    "total_tokens": "Fewer tokens",
    "unrepaired_failure": "Fewer unrepaired failures",
    "unsettled_correction": "Fewer unsettled corrections",
}


@dataclass(frozen=True)
class Finding:
    """One line of a report's summary."""

    topic: str
    text: str
    urgent: bool = False


def points(fraction: float | None) -> str:
    return MISSING if fraction is None else f"{100 * fraction:+z.1f}".replace("+0.0", "0.0")


def percent(fraction: float | None) -> str:
    return MISSING if fraction is None else f"{fraction:.1%}"


def label(name: str) -> str:
    return _LABELS.get(name) or name.replace("_", " ").capitalize()


def gain(metric: str, direction: int) -> str:
    return label(metric) if direction > 0 else _GAINS.get(metric, f"Lower {label(metric).lower()}")


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def join_names(names: Sequence[str], most: int = 4) -> str:
    shown = [*names[: most - 1], f"{len(names) - most + 1} others"] if len(names) > most else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def effect(estimate: Estimate | None) -> str:
    return points(estimate.net_improvement if estimate else None)


def interval(estimate: Estimate | None) -> str:
    """The interval in points, or the reason that there is none."""
    if estimate is None:
        return "not measured"
    if estimate.status != "ok":
        return STATUSES[estimate.status][0]
    if estimate.ci_low is None:
        return "baseline"
    return f"{points(estimate.ci_low)} to {points(estimate.ci_high)}"


def rank(estimate: Estimate | None) -> str:
    """The range of ranks that the tests allow, so that a close call does not look settled."""
    if estimate is None or estimate.rank is None:
        return MISSING
    best, worst = estimate.rank_best or estimate.rank, estimate.rank_worst or estimate.rank
    return str(best) if best == worst else f"{best}–{worst}"


def period(report: Report) -> str:
    if report.as_of is None:
        return "No run yet"
    window = "all history" if report.window_days is None else f"{report.window_days}-day window"
    if report.first_day:
        span = f"Sessions of {' to '.join(map(str, sorted({report.first_day, report.as_of})))} ({window})"
    else:
        span = f"Undated sessions, as of {report.as_of}" if report.boards else f"{report.as_of} ({window})"
    simulated = plural(report.simulated_sessions, "simulated session")
    return f"{span}, with {simulated}" if report.simulated_sessions else span


def empty(report: Report) -> str:
    if report.withheld_rows:
        return f"Every figure is withheld: none rests on {MIN_USERS} users or more."
    return "There is nothing to compare: no session in this window names a model. Try a longer --window."


def title(board: Board, *, name_all: bool = False) -> str:
    scope = (
        f", {board.scope.replace('_', ' ')}" if board.scope != "all" else ", all tasks" if name_all else ""
    )
    return f"{board.population_label.capitalize()} sessions by {board.component}{scope}"


def baseline(board: Board) -> str:
    name = (board.ranked or board.estimates)[0].baseline
    return BASELINES.get(name, f"the average of {name}" if " + " in name else name)


def design(board: Board) -> str:
    return (board.ranked or board.estimates)[0].design


def leader(board: Board) -> Estimate | None:
    """The level whose only possible rank is first. `studies.claims` decides that."""
    ranked = board.ranked
    return ranked[0] if len(ranked) + board.withheld > 1 and ranked and ranked[0].rank_worst == 1 else None


def design_sentence(board: Board) -> str:
    first = (board.ranked or board.estimates)[0]
    if not first.comparison:
        return DESIGNS[first.design]
    limit = " The interval allows for drift." if first.design == "before_after" else ""
    if first.clustered_by in ("day", "session") and "within" in first.comparison:
        limit += " It holds for these people and projects only."
    return (
        f"Not randomised: compared {first.comparison}.{limit}"
        f" Held equal: {first.adjusted_for}. Other differences may remain."
    )


def headline(board: Board) -> str:
    """Who leads and, where nobody randomised, who was compared with whom."""
    ranked, sentences = board.ranked, [_standing(board)]
    if ranked and ranked[0].comparison:
        shared = [row.level for row in ranked if row.missed_work]
        # A veto has said so already.
        if shared and not (ranked[0].missed_work and ranked[0].leader_veto):
            sentences.append(f"For {join_names(shared)} this covers the shared work only.")
        sentences.append(f"Compared {ranked[0].comparison}.")
    return " ".join(sentences)


def next_steps(board: Board) -> list[str]:
    """What would give an answer: for first place, and then for the largest levels with no rank."""
    steps = [row.overall.next_step for row in board.levels if row.overall and row.overall.next_step]
    sentences = [text.removesuffix(".") for step in steps[:_MOST_STEPS] for text in step.split(". ")]
    # What several steps end with is said once, after them.
    once = list(dict.fromkeys(reversed(sentences)))[::-1]
    return [". ".join(once) + "."] if once and len(board.levels) > 1 else []


def _standing(board: Board) -> str:
    ranked = board.ranked
    if first := leader(board):
        among = "" if len(ranked) == len(board.levels) else " among those with an estimate"
        return f"{first.level} leads{among}."
    if ranked and ranked[0].leader_veto:
        return f"No leader is named. {ranked[0].leader_veto}"
    close = [estimate.level for estimate in ranked if (estimate.rank_best or 1) == 1]
    if board.withheld and len(close) < 2:
        return "No leader is named: some figures are withheld."
    if len(board.levels) == 1:
        return f"{board.levels[0].name} is the only {board.component} here."
    if len(ranked) < 2:
        return "No ranking yet."
    if not 2 <= len(close) <= 4:
        return "First place is too close to call."
    return f"{join_names(close)} are too close to call for first place."


def blend(board: Board) -> str:
    """What the overall score is made of."""
    parts = [f"{label(metric).lower()} ({share:.0%})" for metric, share, _ in board.weights]
    if len(parts) < 2:
        return f"Overall is {label(board.weights[0][0]).lower()} alone." if parts else ""
    return f"Overall blends {join_names(parts)}."


def caveats(board: Board) -> list[str]:
    """What the estimates' own notes say, and what a public report left out."""
    lines = sorted({row.overall.note for row in board.levels if row.overall and row.overall.note})
    if board.withheld:
        lines.append(f"Withheld for having under {MIN_USERS} users: {plural(board.withheld, 'score')}.")
    return lines


def notes(board: Board) -> list[str]:
    """How to read the board, and its caveats."""
    lines = ["Raw rates are not adjusted for the kind of task."]
    if board.ranked:
        lines = [
            f"Overall is the net improvement in points, against {baseline(board)} on the same work.",
            *filter(None, [blend(board)]),
            design_sentence(board),
        ]
    shown = {level.overall.status for level in board.levels if level.overall}
    lines += [f"{short.capitalize()}: {why}." for status, (short, why) in STATUSES.items() if status in shown]
    return lines + caveats(board) + next_steps(board)

"""An explanation in words, for every form of it. Nothing here is escaped."""

from netlift.monitoring.verdicts.decision import Verdict
from netlift.reporting.formatting import label, plural, points
from netlift.studies.observational.design import UNRANDOMIZED
from netlift.studies.why.figures import Explanation, Figure

_MOST_CITED = 3
_ERRORS = {
    "test": "failed tests",
    "compile": "compile errors",
    "timeout": "timeouts",
    "traceback": "tracebacks",
}
_SUCCESSES = {
    "result_credit": "the recorded outcome, else an acceptance, a passed check or (as half) a commit",
    "evidence": "an acceptance, a passed check or (as half) a commit",
    "verified": "a check that passed after the last edit",
    "task_success": "the recorded outcome",
}
_AMOUNTS = {"cost_usd": "cost", "duration_seconds": "time"}
_NOUNS = {"cost_usd": " money", "duration_seconds": " time"}
# Failures follow from use if that leaves less than this share of the gap, or of the lower rate, unexplained.
_MARGIN = 0.2
# To run a program that fails in this share of its sessions is itself the fault.
_NEARLY_ALWAYS = 0.9


def span(figure: Figure) -> str:
    return "never varied" if figure.ci_low is None else f"{points(figure.ci_low)} to {points(figure.ci_high)}"


def metric(figure: Figure) -> str:
    return f"{label(figure.measure)} ({figure.share:.0%})"


def work(cause: Figure) -> str:
    """Such as "refactor tasks". A stored finding has lost the team's own names."""
    if cause.split_by == "project":
        return f"the project {cause.subset}" if cause.subset else "one project"
    if cause.subset == "other":
        return "tasks of the kind other"
    return f"{cause.subset} tasks" if cause.subset else "one declared type of task"


def finding(found: Explanation, cause: Figure) -> str:
    """A clause that names the level that does worse, or says how the candidate does."""
    is_gain, where = (cause.effect or 0) > 0, f" in {work(cause)}" if cause.split_by else ""
    if cause.measure == "overall":
        return f"{found.candidate} does {'better' if is_gain else 'worse'}{where}"
    way = "less" if is_gain else "more"
    if cause.measure == "error":
        errors = _ERRORS.get(cause.name or "", f"{label(cause.name or '').lower()} errors")
        reason = f", as it runs the programs that show them {way} often" if follows_use(cause) else ""
        return f"{found.candidate} has {errors} {way} often{where}{reason}"
    program = cause.name or "an unlisted program"
    if follows_use(cause):
        return f"{found.candidate} runs {program} {way} often{where}, and so sees it fail {way} often"
    return f"{program} fails {way} often with {found.candidate}{where}"


def follows_use(cause: Figure) -> bool:
    """A model that runs the tests more often sees them fail more often, and that is no fault."""
    if cause.baseline_coverage is None or cause.candidate_coverage is None:
        return False
    sides = (
        (cause.baseline_value or 0, cause.baseline_coverage),
        (cause.candidate_value or 0, cause.candidate_coverage),
    )
    (fewer, less_use), (more, more_use) = sorted(sides)
    if more_use <= (1 + _MARGIN) * less_use or more >= _NEARLY_ALWAYS * more_use:
        return False
    unexplained = more / more_use * less_use - fewer
    return unexplained < _MARGIN * max(fewer, more - fewer)


def evidence(found: Explanation, cause: Figure) -> str:
    if cause.measure == "overall":
        return f"{points(cause.effect)} points overall ({span(cause)}) in this {cause.share:.0%} of the work."
    effect, low, high = (points(-(value or 0)) for value in (cause.effect, cause.ci_high, cause.ci_low))
    text = (
        f"In {cause.candidate_value:.1%} of sessions, against {cause.baseline_value:.1%} "
        f"with {found.baseline}: {effect} points ({low} to {high})."
    )
    if cause.baseline_coverage is not None and cause.candidate_coverage is not None:
        subject = "It is" if cause.measure == "program" else "Its main programs are"
        text += f" {subject} run in {cause.candidate_coverage:.0%}, against {cause.baseline_coverage:.0%}."
    return text


def tested(found: Explanation) -> str:
    if not (tests := found.overall.tests):
        return "No kind of task, project, program or class of error has enough sessions to be tested."
    if not found.part("cause"):
        return f"Of {plural(tests, 'possible cause')} tested, none is shown to stand out from chance."
    return (
        f"{plural(tests, 'possible cause')} tested, and the intervals allow for all of them. "
        "A kind of task or a project is named only if its gap is larger than the other work's."
    )


def spending(found: Explanation, figure: Figure) -> str:
    amount = _AMOUNTS[figure.measure]
    if not (figure.baseline_coverage or figure.candidate_coverage):
        return f"{amount.capitalize()}: not measured."
    known = (
        f"{figure.candidate_coverage:.0%} of {found.candidate}'s sessions "
        f"and {figure.baseline_coverage:.0%} of {found.baseline}'s"
    )
    if figure.candidate_value is None or figure.baseline_value is None:
        return f"{amount.capitalize()}: too little to compare. It is whole in {known}."
    new, old = (_amount(figure, value) for value in (figure.candidate_value, figure.baseline_value))
    text = f"{amount.capitalize()}: {new} with {found.candidate}, against {old}."
    if figure.significant is None:
        return f"{text} They cannot be compared: it is whole in only {known}, and the rest may be the dearer."
    text += f" That is {_change(figure)}{'' if figure.significant else ', which could be chance'}."
    if min(figure.baseline_coverage or 0, figure.candidate_coverage or 0) < 0.95:
        text += f" It is known for {known}."
    return text


def success(found: Explanation) -> str:
    name = found.part("per_success")[0].name
    return (
        f"All that was spent, failures included, over the successes. A success is {_SUCCESSES[name or '']}."
    )


def recommendation(found: Explanation, confidence: str, verdict: Verdict | None = None) -> str:
    """It advises a switch only on the word of `compare`, which also watches the guardrails."""
    causes = [cause for cause in found.part("cause") if not follows_use(cause)]
    # The clearest of each kind, since one fault shows as a program, a class of error and a score.
    cited = {(cause.measure, (cause.effect or 0) > 0): cause for cause in reversed(causes)}
    clauses = [finding(found, cause) for cause in causes if cause in cited.values()][:_MOST_CITED]
    sentences = [_gap(found, confidence), f"Beyond chance: {'; '.join(clauses)}." if clauses else ""]
    spent = [_change(each, _NOUNS[each.measure]) for each in found.part("per_success") if each.significant]
    sentences += [f"With {found.candidate}, a success takes {' and '.join(spent)}."] * bool(spent)
    has_figures = found.overall.effect is not None or clauses or spent
    if has_figures and found.design in UNRANDOMIZED:
        compared = f": they were compared {found.comparison}" if found.comparison else ""
        sentences.append(f"Not randomised{compared}, so other differences could explain this.")
    elif has_figures and found.design == "paired":
        sentences.append("These are benchmark tasks, and live work may differ.")
    return " ".join(filter(None, [*sentences, _advice(found, verdict)]))


def _gap(found: Explanation, confidence: str) -> str:
    gap = found.overall
    if gap.effect is None:
        return f"{found.candidate} and {found.baseline} cannot be compared on overall."
    figures = f"{points(gap.effect)} points ({confidence} interval {span(gap)})"
    if gap.significant:
        return (
            f"{found.candidate} scores {'above' if gap.effect > 0 else 'below'} {found.baseline}: {figures}."
        )
    allowing = ", given how many tests are made" if (gap.ci_low or 0) * (gap.ci_high or 0) > 0 else ""
    return f"{found.candidate} is {figures} against {found.baseline}, which chance could explain{allowing}."


def _advice(found: Explanation, verdict: Verdict | None) -> str:
    gap, decision = found.overall, verdict.verdict if verdict else None
    if verdict and (gap.effect is None or decision == "invalid"):
        return f"Choose neither on these figures. {verdict.reason}"
    if verdict and verdict.design == "randomized" and found.design in UNRANDOMIZED:
        return f"Go by their randomised experiment instead: the verdict of netlift compare is {decision}."
    if gap.note:
        return f"{gap.note} Choose neither on this gap."
    if decision == "ship":
        return f"The verdict of netlift compare is to ship {found.candidate}."
    if decision == "stop":
        return f"Keep {found.baseline}: the verdict of netlift compare is stop."
    if decision is None:
        return ""
    if gap.significant and (gap.effect or 0) > 0:
        return "Do not switch yet: the verdict of netlift compare is hold, and it says what is missing."
    return f"The score gives no reason to leave {found.baseline}, and the verdict of netlift compare is hold."


def _amount(figure: Figure, value: float) -> str:
    if figure.measure == "cost_usd":
        return f"${value:,.2f}" if value >= 0.095 else f"${value:.4f}"
    return f"{value:.0f} s" if value < 100 else f"{value / 60:,.1f} min"


def _change(figure: Figure, noun: str = "") -> str:
    change, low, high = (-(value or 0) for value in (figure.effect, figure.ci_high, figure.ci_low))
    return f"{abs(change):.0%} {'more' if change > 0 else 'less'}{noun} ({low:+z.0%} to {high:+z.0%})"

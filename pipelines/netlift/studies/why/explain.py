"""A study's gaps in `overall`, each with its parts, its causes and its costs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import polars as pl

from netlift.inference import OVERALL, Comparison
from netlift.studies.metric_weights import RESULT_PARTS
from netlift.studies.observational.design import UNRANDOMIZED
from netlift.studies.self_checks import Check, leader_veto
from netlift.studies.study import Study, estimate_study
from netlift.studies.why.candidates import names_programs
from netlift.studies.why.causes import find_causes
from netlift.studies.why.figures import Explanation, Figure, Pair, sample_size
from netlift.studies.why.per_success import per_success
from netlift.warehouse.failures import SessionDetails

# Takes the study, and one row with the `level` that is ahead, the `other`, the `effect` and its `ci_low`.
SelfChecks = Callable[[Study, pl.DataFrame], list[Check]]

_ASSIGNED_USERS = (
    "Users were assigned, and what they ask for can depend on their arm, so a gap in one kind of task or "
    "project need not be the model's effect there."
)
_NO_PROGRAMS = "Programs are compared only over the days whose commands were kept as text."
_RESULT, *_SHARES_OF_RESULT = RESULT_PARTS
_FEW_USERS = "With so few users, sessions count as independent: it holds for these users only."


def explain_gaps(
    study: Study,
    details: SessionDetails,
    pairs: Sequence[Pair],
    comparisons: pl.DataFrame,
    checks: SelfChecks,
) -> list[Explanation]:
    """`comparisons` are the study's own rows of that table, which decide whether a gap is significant."""
    names = study.frame.select("position").join(
        details.names, on="position", how="left", maintain_order="left"
    )
    frame = study.frame.hstack(names.drop("position"))
    scored = {column: weight for column, weight in study.question.overall.items() if weight}
    question = replace(
        study.question, outcomes=tuple(scored) or study.question.outcomes, overall=scored, permutations=0
    )
    study = replace(study, frame=frame, question=question)
    comparison = estimate_study(study)
    wins = comparisons.filter("significant", pl.col("net_improvement") > 0, metric=OVERALL)
    notes = (
        *study.notes,
        *comparison.notes,
        *[_FEW_USERS] * comparison.clusters_dropped,
        *[_ASSIGNED_USERS] * frame["by_user"].any(),
        *[_NO_PROGRAMS] * frame.select((~names_programs(frame)).any()).item(),
    )
    overall = {pair: _overall(study, comparison, pair, wins, checks) for pair in pairs}
    parts = {
        pair: _contributions(study, comparison, pair) for pair in pairs if overall[pair].effect is not None
    }
    weights = comparison.overall_weights
    # Its fits hold several arrays of rows for each metric.
    del comparison
    causes, tests = find_causes(study, weights, details, pairs)
    costs = per_success(study, weights, pairs)
    explanations = []
    for pair in pairs:
        headline = replace(overall[pair], tests=tests[pair])
        own = study.between(pair.baseline, pair.candidate)
        explanations.append(
            Explanation(
                baseline=pair.baseline,
                candidate=pair.candidate,
                population="benchmark" if study.design == "paired" else "live",
                design=own.design,
                comparison=own.comparison,
                figures=(headline, *parts.get(pair, ()), *causes[pair], *costs[pair]),
                notes=notes,
            )
        )
    return explanations


def _overall(
    study: Study, comparison: Comparison, pair: Pair, wins: pl.DataFrame, checks: SelfChecks
) -> Figure:
    n, n_users = sample_size(study.frame, pair)
    figure = Figure(part="overall", measure=OVERALL, n=n, n_users=n_users)
    both = comparison.pairs.filter(
        pl.col("level").is_in(pair), pl.col("other").is_in(pair), metric=OVERALL, status="ok"
    )
    if both.is_empty():
        return figure
    lead = both.sort("effect", "level").tail(1).select("level", "other", "effect", "ci_low")
    ahead, behind, _, least = lead.row(0)
    effect, low, high = both.filter(level=pair.candidate).select("effect", "ci_low", "ci_high").row(0)
    veto = (
        leader_veto(ahead, study.missed_work, checks(study, lead)) if study.design in UNRANDOMIZED else None
    )
    is_significant = least > 0 and not wins.filter(level=ahead, other=behind).is_empty()
    return replace(figure, effect=effect, ci_low=low, ci_high=high, significant=is_significant, note=veto)


def _terms(study: Study, weights: Mapping[str, float], pair: Pair) -> dict[str, dict[str, float]]:
    """By column of overall, the weighted sum that is its part. Together they are overall.

    A model with fewer results has less of every share of them, even if nobody corrects it. So the result's
    part takes what follows from results alone, at the share that the two levels keep on average.
    """
    terms = {column: {column: weight} for column, weight in weights.items()}
    columns = {metric.name: metric.column for metric in study.metrics if metric.column in weights}
    if (result := columns.get(_RESULT)) is None:
        return terms
    for column in (columns[name] for name in _SHARES_OF_RESULT if name in columns):
        both = study.frame.select(column, result).filter(study.frame["level"].is_in(pair)).drop_nulls()
        kept, whole = both.sum().row(0)
        moved = weights[column] * kept / whole if whole else 0
        terms[column][result] = -moved
        terms[result][result] += moved
    return terms


def _contributions(study: Study, comparison: Comparison, pair: Pair) -> list[Figure]:
    terms, figures = _terms(study, comparison.overall_weights, pair), []
    for metric in study.metrics:
        if (weight := comparison.overall_weights.get(metric.column)) is None:
            continue
        gap = comparison.gap(pair.candidate, pair.baseline, terms[metric.column])
        effect, low, high = gap.effect if gap else 0.0, None, None
        if gap and (round(effect, 12) or not gap.effects.has_no_variance[0]):
            low, high = (float(end[0]) for end in gap.effects.interval(study.question.alpha / 2))
        n, n_users = sample_size(
            study.frame.select("level", "user", metric.column).drop_nulls(metric.column), pair
        )
        figures.append(
            Figure(
                part="metric",
                measure=metric.name,
                effect=effect,
                ci_low=low,
                ci_high=high,
                share=abs(weight) * metric.span,
                n=n,
                n_users=n_users,
            )
        )
    return sorted(figures, key=lambda figure: (-round(abs(figure.effect or 0), 12), figure.measure))

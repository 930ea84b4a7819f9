"""Where a gap arises: the work in which `overall` differs, and the programs and errors that fail more often.

Each candidate is estimated under the study's own design. All are one family of tests, by Bonferroni's rule,
and their intervals hold together. A subset must differ both from zero and from the other work (an
intersection-union test), so that a gap that is the same everywhere is blamed on no subset.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import polars as pl
from scipy import special

from netlift.inference import OVERALL, Comparison
from netlift.inference.question import MIN_UNITS
from netlift.inference.threads import side_by_side
from netlift.studies.study import Study, at_once, estimate_study
from netlift.studies.why.candidates import Failure, Subset, find_subsets, with_failures
from netlift.studies.why.figures import Figure, Pair, sample_size
from netlift.warehouse.failures import MIN_FAILURES, SessionDetails

# Of alpha. A failure inside a subset is "crossed": there are many, and they must not drown the others.
# The rest of alpha is for the cost and time of a success.
_SHARES = {"plain": 0.5, "crossed": 0.3}
# In crude standard errors. A crossed candidate with a smaller gap counts in the family, and is not fitted.
_LEAST_CRUDE_GAP = 2.0
# Fits are dear in a larger study. There any failure needs this crude gap, and a crossed one must also differ
# by as much from the gap on all the work.
_LARGE_STUDY, _LEAST_CRUDE_GAP_IF_LARGE = 20_000, 3.0


@dataclass(frozen=True)
class _Candidate:
    pair: Pair
    subset: Subset | None
    failure: Failure | None  # None for the overall score
    # Of a failure: the raw difference in its rate, and that difference's standard error.
    crude_gap: float = 0
    crude_error: float = 0
    share: float = 0  # the subset's, of the sessions

    @property
    def column(self) -> str:
        return self.failure.column if self.failure else OVERALL

    @property
    def family(self) -> str:
        return "crossed" if self.subset and self.failure else "plain"


@dataclass(frozen=True)
class _Estimate:
    effect: float
    se: float
    df: float
    p_value: float


class _Fits:
    """One comparison of all the levels, for the score and some failures."""

    def __init__(self, study: Study, subset: Subset | None, candidates: Collection[_Candidate]) -> None:
        columns = sorted({candidate.column for candidate in candidates})
        score = study.question.overall if OVERALL in columns else {}
        outcomes = (*score, *(column for column in columns if column != OVERALL))
        question = replace(study.question, outcomes=outcomes, overall=score)
        used = (candidate.failure.used for candidate in candidates if candidate.failure)
        frame = study.frame.lazy().filter(subset.rows if subset else True)
        self.frame = frame.select(*{"user", "weight", *question.columns, *used}).collect()
        self.comparison: Comparison = estimate_study(replace(study, frame=self.frame, question=question))
        pairs = self.comparison.pairs.filter(status="ok")
        rows = pairs.select("metric", "other", "level", "effect", "se", "df", "p_value").rows()
        found = {row[:3]: _Estimate(*row[3:]) for row in rows if None not in row}
        self.estimates = {each: found.get((each.column, *each.pair)) for each in candidates}


def find_causes(
    study: Study, weights: Mapping[str, float], details: SessionDetails, pairs: Sequence[Pair]
) -> tuple[dict[Pair, list[Figure]], Counter[Pair]]:
    """Each pair's findings, clearest first, and its number of candidates. `weights` are those of overall."""
    levels = sorted({level for pair in pairs for level in pair})
    frame, failures = with_failures(study.frame, details, levels)
    # A pinned baseline picks the group of levels that is compared. Only the pair's is in every subset.
    is_pinned = {pair.baseline for pair in pairs} == set(study.question.baseline_levels) and len(pairs) == 1
    question = study.question if is_pinned else replace(study.question, baseline="uniform")
    study = _scored(replace(study, frame=frame, question=question), weights)
    subsets = list(find_subsets(frame, levels))
    groups = {subset: list(_candidates(study, subset, failures, pairs)) for subset in (None, *subsets)}
    everything = [candidate for group in groups.values() for candidate in group]
    sizes = Counter(candidate.family for candidate in everything)
    found: dict[Pair, list[tuple[float, Figure]]] = {pair: [] for pair in pairs}
    is_large = len(frame) > _LARGE_STUDY
    crude = {(each.pair, each.failure): each.crude_gap for each in groups[None]}
    worth_fitting = {
        each for each in everything if _is_promising(each, crude.get((each.pair, each.failure), 0), is_large)
    }

    # Each candidate's estimate on all the work. Its fits are too large to keep while the subsets are fitted.
    whole: dict[_Candidate, _Estimate | None] = {}

    def test(subset: Subset | None) -> list[tuple[Pair, float, Figure]]:
        promising = [candidate for candidate in groups[subset] if candidate in worth_fitting]
        if not (fitted := promising if subset else worth_fitting):
            return []
        fits, findings = _Fits(study, subset, fitted), []
        if not subset:
            whole.update(fits.estimates)
        share = float(fits.frame["weight"].sum()) / float(study.frame["weight"].sum())
        for candidate in promising:
            alpha = study.question.alpha * _SHARES[candidate.family] / sizes[candidate.family]
            if not (estimate := fits.estimates[candidate]) or estimate.p_value > alpha:
                continue
            if not subset or _p_against_rest(estimate, whole[candidate], share) <= alpha:
                clarity = abs(estimate.effect) / estimate.se
                findings.append((candidate.pair, clarity, _figure(candidate, fits, alpha, share)))
        return findings

    for pair, clarity, figure in chain(test(None), *side_by_side(test, subsets, at_once(len(frame)))):
        found[pair].append((clarity, figure))
    tests = Counter(candidate.pair for candidate in everything)
    return {pair: _clearest_first(figures) for pair, figures in found.items()}, tests


def _scored(study: Study, weights: Mapping[str, float]) -> Study:
    """Estimates are linear, so metrics that are measured in the same sessions are added up first."""
    alike: dict[bytes, list[str]] = {}
    for column in weights:
        alike.setdefault(study.frame[column].is_null().to_numpy().tobytes(), []).append(column)
    given = {column: abs(study.question.overall[column]) for column in weights}
    sizes, sums, added = {}, [], dict[str, dict[str, float]]()
    for place, columns in enumerate(alike.values()):
        sizes[name := f"score:{place}"] = sum(given[column] for column in columns) / sum(given.values())
        parts = (pl.col(column) * (weights[column] / sizes[name]) for column in columns)
        sums.append(pl.sum_horizontal(parts, ignore_nulls=False).alias(name))
        for column in columns:
            for level, variance in study.question.added_variance.get(column, {}).items():
                total = added.setdefault(name, {})
                total[level] = total.get(level, 0) + variance * (weights[column] / sizes[name]) ** 2
    question = replace(
        study.question,
        outcomes=tuple(sizes) or study.question.outcomes,
        overall=sizes,
        added_variance=added,
        method="stratified",
        permutations=0,
    )
    return replace(study, frame=study.frame.with_columns(sums), question=question)


def _candidates(
    study: Study, subset: Subset | None, failures: Sequence[Failure], pairs: Sequence[Pair]
) -> Iterator[_Candidate]:
    rows = study.frame.lazy().filter(subset.rows if subset else True)
    totals = rows.group_by("level").agg(
        pl.len(),
        *(pl.col(failure.column).sum() for failure in failures),
        *(pl.col(failure.column).count().alias(failure.used) for failure in failures),
    )
    by_level = {row["level"]: row for row in totals.collect().to_dicts()}
    share = sum(row["len"] for row in by_level.values()) / len(study.frame)
    for pair in pairs:
        both = [by_level[level] for level in pair if level in by_level]
        if len(both) < 2:
            continue
        if subset and study.question.overall and min(row["len"] for row in both) >= MIN_UNITS:
            yield _Candidate(pair, subset, None)
        for failure in failures:
            (a, m), (b, n) = ((row[failure.column], row[failure.used]) for row in both)
            if min(m, n) >= MIN_UNITS and a + b >= MIN_FAILURES:
                pooled = (a + b) / (m + n)
                crude_error = math.sqrt(pooled * (1 - pooled) * (1 / m + 1 / n))
                yield _Candidate(pair, subset, failure, a / m - b / n, crude_error, share)


def _is_promising(candidate: _Candidate, whole_gap: float, is_large: bool) -> bool:
    if not candidate.failure:
        return True
    gap, error = abs(candidate.crude_gap), candidate.crude_error
    if not is_large:
        return not candidate.subset or gap > _LEAST_CRUDE_GAP * error
    if candidate.subset:
        # A subset is part of the whole, so their difference varies less than the subset's gap does.
        gap = min(gap, abs(candidate.crude_gap - whole_gap) / math.sqrt(1 - candidate.share))
    return gap > _LEAST_CRUDE_GAP_IF_LARGE * error


def _p_against_rest(inside: _Estimate, whole: _Estimate | None, share: float) -> float:
    """One-sided, that the gap is no larger in the subset. The whole is a weighted mean of it and the rest."""
    if whole is None:
        return 1.0
    # The rest's sessions are taken to vary no less than the subset's.
    rest = max(
        (whole.se**2 - (share * inside.se) ** 2) / (1 - share) ** 2, inside.se**2 * share / (1 - share)
    )
    excess = math.copysign(1, inside.effect) * (inside.effect - whole.effect) / (1 - share)
    return float(special.stdtr(inside.df, -excess / math.sqrt(inside.se**2 + rest)))


def _figure(candidate: _Candidate, fits: _Fits, alpha: float, share: float) -> Figure:
    pair, subset, failure = candidate.pair, candidate.subset, candidate.failure
    gap = fits.comparison.gap(pair.candidate, pair.baseline, {candidate.column: -1 if failure else 1})
    assert gap is not None
    low, high = gap.effects.interval(alpha / 2)
    measured = fits.frame.filter(pl.col(failure.column).is_not_null()) if failure else fits.frame
    n, n_users = sample_size(measured, pair, failure.column if failure else None)
    figure = Figure(
        part="cause",
        measure=failure.measure if failure else OVERALL,
        name=failure.name if failure else None,
        split_by=subset.split_by if subset else None,
        subset=subset.name if subset else None,
        effect=gap.effect,
        ci_low=float(low[0]),
        ci_high=float(high[0]),
        significant=True,
        share=round(share, 12),
        n=n,
        n_users=n_users,
    )
    if not failure:
        return figure
    effects = fits.comparison.effects.filter(metric=failure.column)
    # Adjustment can take a rate below zero. Both move up, so that they still differ by the gap.
    rate = pl.col("adjusted_rate") - pl.min("adjusted_rate").clip(upper_bound=0)
    rates = dict(effects.filter(pl.col("level").is_in(pair)).select("level", rate.clip(0, 1)).rows())
    use = dict(measured.group_by("level").agg(pl.mean(failure.used)).rows())
    return replace(
        figure,
        baseline_value=rates[pair.baseline],
        candidate_value=rates[pair.candidate],
        baseline_coverage=use.get(pair.baseline),
        candidate_coverage=use.get(pair.candidate),
    )


def _clearest_first(found: Sequence[tuple[float, Figure]]) -> list[Figure]:
    """Leaves out what another finding says better: a category by a kind, unclassified errors by a program."""
    programs = {(f.subset, (f.effect or 0) > 0) for _, f in found if f.measure == "program"}
    kept: list[Figure] = []
    shown = set()
    for _, figure in sorted(found, key=lambda each: -round(each[0], 9)):
        is_gain = (figure.effect or 0) > 0
        what = (figure.measure, figure.name, is_gain)
        if what[:2] == ("error", "unclassified") and (figure.subset, is_gain) in programs:
            continue
        if figure.split_by != "task_category" or what not in shown:
            kept.append(figure)
        if figure.split_by in ("task_kind", "task_type"):
            shown.add(what)
    return kept

"""Cost and time for each success: the mean spent on a session, failures included, over the mean success.

Both means are the study's adjusted ones, over the sessions that have both. The interval is the delta
method's, for the logarithm of one level's ratio over the other's.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from netlift.inference import Comparison
from netlift.inference.variance.intervals import t_critical
from netlift.studies.study import Study, estimate_study
from netlift.studies.why.figures import Figure, Pair, sample_size

_SPENT = ("cost_usd", "duration_seconds")
# The first of these that counts in overall. `overall_weights` has made sure that every level's logs show it.
_SUCCESS = ("result_credit", "evidence", "verified")
_OUTCOME = "task_success"
# Of alpha, for each of _SPENT. `causes` has the rest.
_SHARE = 0.1
_LEAST_SUCCESSES = 10
# A missing amount is mostly a long session's. Within this share of the other level's, that is no saving.
_MOST_MISSING = 0.02


def per_success(
    study: Study, weights: Mapping[str, float], pairs: Sequence[Pair]
) -> dict[Pair, list[Figure]]:
    """`weights` are those of overall."""
    frame, found = study.frame, {pair: list[Figure]() for pair in pairs}
    columns = {metric.name: metric.column for metric in study.metrics}
    success = next((name for name in _SUCCESS if columns.get(name) in weights), _OUTCOME)
    if success not in columns or not frame[columns[success]].count():
        return found
    for name in (name for name in _SPENT if name in columns):
        spent, won = pl.col(columns[name]), pl.col(columns[success])
        own = frame.with_columns(
            spent=pl.when(won.is_not_null()).then(spent), won=pl.when(spent.is_not_null()).then(won)
        )
        added = {"won": study.question.added_variance.get(columns[success], {})}
        question = replace(
            study.question, outcomes=("spent", "won"), overall={}, permutations=0, added_variance=added
        )
        comparison = estimate_study(replace(study, frame=own, question=question))
        own = own.select("level", "user", "won", success=won).drop_nulls("success")
        for pair in pairs:
            sides = [own.filter(level=level)["won"] for level in pair]
            coverage = [side.count() / max(len(side), 1) for side in sides]
            n, n_users = sample_size(own.drop_nulls("won"), pair)
            figure = Figure(part="per_success", measure=name, name=success, n=n, n_users=n_users)
            figure = replace(figure, baseline_coverage=coverage[0], candidate_coverage=coverage[1])
            if min(side.sum() for side in sides) >= _LEAST_SUCCESSES:
                figure = _with_ratio(figure, comparison, pair, question.alpha, len(pairs))
            found[pair].append(figure)
    return found


def _with_ratio(figure: Figure, comparison: Comparison, pair: Pair, alpha: float, pairs: int) -> Figure:
    gaps = [comparison.gap(pair.candidate, pair.baseline, {name: 1}) for name in ("spent", "won")]
    means, influences, df, widening = [], [], math.inf, 1.0
    for gap in gaps:
        if gap is None:
            return figure
        effects, fit = gap.effects, gap.effects.terms[0].fit
        candidate_first = np.searchsorted(fit.levels, effects.levels)
        mean = fit.means[candidate_first]
        if mean.min() <= 0:
            return figure
        means.append(mean)
        influences.append(fit.influence[:, candidate_first] @ (np.array([1, -1]) / mean))
        if not effects.has_no_variance[0]:
            # Long tails and rare outcomes widen the gap's own interval, and the ratio's as much.
            errors = effects.errors(t_critical(alpha / 2, effects.df))
            widening = max(widening, float(np.max(errors)) / math.sqrt(effects.variance[0]))
        df = min(df, float(effects.df[0]))
    candidate, baseline = (means[0] / means[1]).tolist()
    ratio, se = candidate / baseline, widening * float(np.linalg.norm(influences[0] - influences[1]))
    reach, strict = (se * t_critical(np.array([alpha, alpha * _SHARE / pairs]) / 2, np.array(df))).clip(
        max=20
    )
    lead_in_coverage = (figure.candidate_coverage or 0) - (figure.baseline_coverage or 0)
    could_be_unseen = (lead_in_coverage if ratio > 1 else -lead_in_coverage) > _MOST_MISSING
    return replace(
        figure,
        effect=1 - ratio,
        ci_low=1 - ratio * math.exp(reach),
        ci_high=1 - ratio / math.exp(reach),
        significant=None if could_be_unseen else bool(abs(math.log(ratio)) > strict + 1e-9),
        baseline_value=baseline,
        candidate_value=candidate,
    )

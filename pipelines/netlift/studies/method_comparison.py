"""The same sessions under each estimator."""

from dataclasses import replace

import numpy as np
import polars as pl

from netlift.inference import compare
from netlift.inference.comparison import compare_sample
from netlift.inference.estimators import ESTIMATORS
from netlift.inference.sample import read_sample
from netlift.studies.leaderboard import metric_directions, oriented_effects
from netlift.studies.study import Study

_PRIMARY_METRICS = 2
# Clusters are subsampled until about this many fit in the sample.
_LEAST_CLUSTERS = 100


def method_comparison(study: Study, most_sessions: int) -> pl.DataFrame | None:
    """For the measured metrics that weigh most in overall. None if there is none."""
    frame = _sample(study, most_sessions)
    weights = study.question.overall
    varying = [name for name in weights if weights[name] and frame[name].drop_nulls().n_unique() > 1]
    if not varying:
        return None
    primary = sorted(varying, key=lambda name: -abs(weights[name]))[:_PRIMARY_METRICS]
    plain = tuple(name for name in study.question.covariates if name not in study.features)
    asked = replace(study.question, outcomes=tuple(primary), overall={}, permutations=0, method="stratified")
    note = None
    if len(frame) < len(study.frame):
        note = f"Each method had the same seeded sample of {len(frame):,} sessions."
    if not set(asked.baseline_levels) <= set(frame["level"]):
        asked, note = (
            replace(asked, baseline="uniform"),
            f"{note} It lacks the baseline, so the average is used.",
        )
    unadjusted = replace(asked, strata=(), fixed_effects=(), timeline=None, covariates=())
    found = {"raw": compare(frame, replace(unadjusted, propensity=None, weight=None))}
    samples = {
        each: read_sample(frame, replace(asked, covariates=each)) for each in {plain, plain + study.features}
    }
    for name, estimator in ESTIMATORS.items():
        covariates = plain + study.features if estimator.flexible else plain
        found[name] = compare_sample(samples[covariates], replace(asked, method=name, covariates=covariates))
    effects = pl.concat(each.effects.with_columns(method=pl.lit(name)) for name, each in found.items())
    return (
        oriented_effects(effects, metric_directions(study.metrics))
        .with_columns(sample_share=len(frame) / len(study.frame), note=pl.lit(note, pl.String))
        .sort("metric", "level", maintain_order=True)
    )


def _sample(study: Study, most_sessions: int) -> pl.DataFrame:
    """Clusters in a seeded order, until there are enough sessions. Large ones are subsampled."""
    frame = study.frame
    if len(frame) <= most_sessions:
        return frame
    rng = np.random.default_rng(study.question.seed)
    cluster = frame["cluster"].fill_null(frame["position"]).rank("dense").to_numpy() - 1
    # Sampling in proportion to the cap weight keeps the estimand, and favours the rows that weigh most.
    room = max(1, (cluster.max() + 1) / _LEAST_CLUSTERS) * most_sessions / len(frame)
    chance = frame["cap"].to_numpy() * min(1, room)
    kept = np.flatnonzero(rng.random(len(frame)) < chance)
    order = np.argsort(rng.random(cluster.max() + 1)[cluster[kept]], kind="stable")
    return frame[np.sort(kept[order[:most_sessions]])].with_columns(weight="decay")

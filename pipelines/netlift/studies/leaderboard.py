"""A study's result tables, with effects signed so that positive is good."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from netlift.inference import OVERALL, Comparison, compare
from netlift.inference.arrays import number, summing
from netlift.inference.columns import dense_ranks
from netlift.inference.question import MIN_UNITS
from netlift.studies.claims import adjust_within_metrics
from netlift.studies.metric_weights import NET_EFFECT
from netlift.studies.study import Study
from netlift.warehouse.analysis import Metric

_FEW_USERS_NOTE = (
    "There are too few users to tell how users differ, so sessions count as independent. "
    "The result holds for these users only."
)


def estimate_tables(
    study: Study, component: str, permute_all_up_to: int, *, accumulates: bool
) -> dict[str, pl.DataFrame]:
    """`leaderboard`, `comparisons`, `permutation_nulls` and `metric_weights`, before `settle_claims`.

    `accumulates` says whether later nights only add to the study's sessions.
    """
    comparison = _compare(study, permute_all_up_to)
    effects, pairs = adjust_within_metrics(
        comparison.effects, comparison.pairs, is_live=study.design != "paired", accumulates=accumulates
    )
    comparison = replace(comparison, effects=effects, pairs=pairs)
    names = metric_directions(study.metrics, comparison)
    pairs = oriented_effects(comparison.pairs, names)
    designs = pl.DataFrame(
        [(*pair, study.between(*pair).design) for pair in pairs.select("level", "other").unique().rows()],
        dict.fromkeys(("level", "other", "design"), pl.String),
        orient="row",
    )
    pairs = pairs.join(designs, on=["level", "other"], maintain_order="left").with_columns(significant=None)
    return {
        "leaderboard": _leaderboard(study, comparison, names),
        "comparisons": _with_versions(pairs, study.frame if component == "model" else study.frame.clear()),
        "permutation_nulls": _permutation_nulls(named(comparison.nulls, names)),
        "metric_weights": _metric_weights(study, comparison),
    }


def metric_directions(metrics: Sequence[Metric], comparison: Comparison | None = None) -> pl.DataFrame:
    """Each estimated column's name and sign. `offset` moves the worst value of overall to 0."""
    weights = comparison.overall_weights if comparison else {}
    scored = [(metric, weights[metric.column]) for metric in metrics if metric.column in weights]
    offset = sum(-weight * (m.low if weight > 0 else m.high) for m, weight in scored if m.is_bounded)
    rows = [(m.column, m.name, m.direction, m.is_rate, 0.0) for m in metrics]
    rows.append((OVERALL, OVERALL, 1, all(metric.is_bounded for metric, _ in scored), offset))
    schema = {
        "metric": pl.String,
        "name": pl.String,
        "sign": pl.Int64,
        "is_rate": pl.Boolean,
        "offset": pl.Float64,
    }
    return pl.DataFrame(rows, schema=schema, orient="row")


def named(table: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    return table.join(names, on="metric", maintain_order="left").with_columns(metric="name")


def oriented(higher_is_better: str | pl.Expr, lower_is_better: pl.Expr) -> pl.Expr:
    return pl.when(pl.col("sign") > 0).then(higher_is_better).otherwise(lower_is_better)


def oriented_effects(effects: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    return named(effects, names).with_columns(
        net_improvement=oriented("effect", 0.0 - pl.col("effect")),
        ci_low=oriented("ci_low", -pl.col("ci_high")),
        ci_high=oriented("ci_high", -pl.col("ci_low")),
    )


def headroom_share(baseline: str) -> pl.Expr:
    """A gain as a share of the room above the baseline, a loss as a share of the room below it."""
    net, good = pl.col("net_improvement"), oriented(baseline, 1 - pl.col(baseline))
    room = pl.when(net > 0).then(1 - good).otherwise(good)
    return pl.when(room > 1e-12).then((net / room).clip(-1, 1))


def _compare(study: Study, permute_all_up_to: int) -> Comparison:
    question = study.question
    headline = {column: weight for column, weight in question.overall.items() if weight}
    rest = tuple(column for column in question.outcomes if column not in headline)
    if len(study.frame) <= permute_all_up_to or not (question.permutations and headline and rest):
        return compare(study.frame, question, keep_fits=False)
    first, second = (
        compare(study.frame, part, keep_fits=False)
        for part in (
            replace(question, outcomes=tuple(headline), overall=headline),
            replace(question, outcomes=rest, overall={}, permutations=0),
        )
    )
    return replace(
        first,
        effects=pl.concat([first.effects, second.effects]),
        pairs=pl.concat([first.pairs, second.pairs]),
    )


def _leaderboard(study: Study, comparison: Comparison, names: pl.DataFrame) -> pl.DataFrame:
    net, baseline = pl.col("net_improvement"), pl.col("baseline_rate")
    note = pl.lit(
        " ".join(
            [*study.notes, *comparison.notes, *([_FEW_USERS_NOTE] if comparison.clusters_dropped else [])]
        )
        or None,
        pl.String,
    )
    permuted = pl.col("metric").is_in(comparison.nulls["metric"].unique().to_list())
    counts = _raw_counts(study, comparison).join(comparison.effects.select("metric"), on="metric", how="semi")
    corrected = dict(study.corrected_by)
    if parts := corrected.keys() & comparison.overall_weights.keys():
        corrected[OVERALL] = corrected[min(parts)]
    estimates = comparison.effects.drop("n", "rate", "null_share").with_columns(
        corrected_by=pl.col("metric").replace_strict(corrected, default=None, return_dtype=pl.String)
    )
    # Shuffling the sessions cannot show the doubt about a correction, which the interval holds.
    is_wider = pl.col("corrected_by").is_not_null() & (pl.col("p_asymptotic") > pl.col("p_value"))
    permuted &= ~is_wider.fill_null(False)
    # A level with enough sessions, none of which the design can use, never ran beside the others.
    is_apart = (pl.col("n") >= MIN_UNITS) & ~pl.col("level").is_in(study.frame["level"].unique().implode())
    lacking = pl.when(is_apart).then(pl.lit("no_overlap")).otherwise(pl.lit("insufficient_data"))
    effects = counts.join(estimates, on=["level", "metric"], how="left").with_columns(
        status=pl.col("status").fill_null(lacking),
        n_units=pl.col("n_units").fill_null(0),
        p_value=pl.when(is_wider).then("p_asymptotic").otherwise("p_value"),
        p_method=pl.when(pl.col("p_value").is_not_null()).then(
            pl.when(permuted).then(pl.lit("permutation")).otherwise(pl.lit("t"))
        ),
    )
    table = oriented_effects(effects, names).with_columns(
        pl.col("rate", "adjusted_rate", "baseline_rate") + pl.col("offset")
    )
    # Bridging and additive adjustments can carry a rate a little beyond 0 or 1.
    rates = pl.col("adjusted_rate", "baseline_rate")
    table = table.with_columns(pl.when("is_rate").then(rates.clip(0, 1)).otherwise(rates))
    question = study.question
    return table.with_columns(
        relative_lift=pl.when(baseline > 1e-12).then(net / baseline),
        headroom_share=pl.when("is_rate").then(headroom_share("baseline_rate")),
        rank=net.round(12).rank("min", descending=True).over("metric"),
        **dict.fromkeys(("rank_best", "rank_worst", "significant")),
        baseline=pl.lit(" + ".join(question.baseline_levels) or question.baseline),
        method=pl.lit(question.method),
        design=pl.lit(study.design),
        clustered_by=pl.lit("session" if comparison.clusters_dropped else study.clustered_by),
        note=note,
        comparison=pl.lit(study.comparison, pl.String),
        missed_work=pl.col("level").replace_strict(study.missed_work, default=None, return_dtype=pl.String),
        adjusted_for=pl.lit(", ".join(study.held_equal)),
    ).sort(pl.col("metric") != OVERALL, "metric", "rank", "level", nulls_last=True)


def _raw_counts(study: Study, comparison: Comparison) -> pl.DataFrame:
    """n, n_users, null_share and rate. They describe all sessions, whichever the design leaves out."""
    weights = comparison.overall_weights
    scored = list(weights) or [name for name, weight in study.question.overall.items() if weight]
    sessions = study.sessions
    level = dense_ranks(sessions["level"]) - 1
    user = sessions["user"].cast(pl.Int64).fill_null(-1).to_numpy()
    level_user, first = number(level, user + 1)
    by_level, by_user = summing(level), summing(level_user, (user >= 0).astype(np.float64))
    names, sizes = sessions["level"].unique().sort(), np.bincount(level)
    known, rates = {}, {}
    for name in study.question.outcomes:
        values = sessions[name].cast(pl.Float64).to_numpy()
        known[name] = ~np.isnan(values)
        n = by_level @ known[name]
        rates[name] = by_level @ np.where(known[name], values, 0) / np.where(n > 0, n, np.nan)
    known[OVERALL] = np.any([np.zeros(len(level), bool), *(known[name] for name in scored)], axis=0)
    rates[OVERALL] = np.sum(
        [weight * rates[name] for name, weight in weights.items()] or [np.full(1, np.nan)], axis=0
    )
    tables = []
    for name, measured in known.items():
        n = by_level @ measured
        columns = {
            "level": names,
            "metric": [name] * len(n),
            "n": n,
            "n_users": np.bincount(level[first], by_user @ measured > 0),
            "null_share": 1 - n / sizes,
            "rate": np.round(rates[name] + 0 * n, 12),
        }
        tables.append(pl.DataFrame(columns, nan_to_null=True))
    return pl.concat(tables)


def _with_versions(pairs: pl.DataFrame, sessions: pl.DataFrame) -> pl.DataFrame:
    """A family's models follow each other by the numbers in their versions, then by those in their names."""
    models = (
        sessions.select("level", "model_family", "model_version").unique().drop_nulls("model_family").rows()
    )
    models.sort(key=lambda row: (_numbers(row[2] or ""), _numbers(row[0]), row[0]))
    family = {level: name for level, name, _ in models}
    place = {row[0]: number for number, row in enumerate(models)}
    own, other = (
        pl.col(side).replace_strict(family, default=None, return_dtype=pl.String)
        for side in ("level", "other")
    )
    later, earlier = (
        pl.col(side).replace_strict(place, default=None, return_dtype=pl.Int64) for side in ("level", "other")
    )
    pairs = pairs.with_columns(same_family=(own == other).fill_null(False), earlier=earlier, later=later)
    before = pl.when(pl.col("same_family") & (pl.col("earlier") < pl.col("later"))).then("earlier")
    return pairs.with_columns(
        is_successor=(before == before.max().over("metric", "level")).fill_null(False)
    ).sort(pl.col("metric") != OVERALL, "metric", "level", "other")


def _numbers(text: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d{1,18}", text)]


def _permutation_nulls(nulls: pl.DataFrame) -> pl.DataFrame:
    return nulls.with_columns(
        bin_low=oriented("bin_low", 0.0 - pl.col("bin_high")),
        bin_high=oriented("bin_high", 0.0 - pl.col("bin_low")),
        observed=pl.col("observed") * pl.col("sign"),
    ).sort("metric", "level", "bin_low")


def _metric_weights(study: Study, comparison: Comparison) -> pl.DataFrame:
    rows = [
        (
            None,
            metric.name,
            abs(comparison.overall_weights[metric.column]) * metric.span,
            study.overall_weights[metric.name].source,
        )
        for metric in study.metrics
        if metric.column in comparison.overall_weights
    ]
    overall = pl.DataFrame(rows, schema=study.signal_weights.schema, orient="row")
    return pl.concat(
        [
            overall.with_columns(score=pl.lit(OVERALL)),
            study.signal_weights.with_columns(score=pl.lit(NET_EFFECT)),
        ]
    )

"""Diagnostics: missing data by level, sensitivity to hidden confounders, and adherence to assignments."""

import polars as pl

from netlift.studies.components import MODEL
from netlift.studies.observational.design import UNRANDOMIZED
from netlift.studies.randomized import with_assignments
from netlift.studies.study import Study
from netlift.warehouse.analysis import Window

_UNEQUAL_COVERAGE, _Z_LIMIT = 0.1, 3


def signal_coverage(study: Study) -> pl.DataFrame:
    by_level = study.sessions.group_by("level")
    nulls = by_level.agg(
        pl.len(), *(pl.col(m.column).null_count().alias(f"={m.name}") for m in study.metrics)
    )
    metrics = nulls.unpivot(index=["level", "len"], variable_name="metric", value_name="missing").select(
        "level", pl.col("metric").str.slice(1), "missing", n="len", sessions="len"
    )
    calls = by_level.agg(
        metric=pl.lit("unknown_calls"),
        missing=pl.col("unknown_calls").sum(),
        n=pl.col("calls").sum(),
        sessions=(pl.col("calls") > 0).sum(),
    )
    table = pl.concat([metrics, calls.filter(pl.col("n") > 0)], how="vertical_relaxed")

    def others(name: str) -> pl.Expr:
        return pl.col(name).sum().over("metric") - pl.col(name)

    own, rest = (
        pl.col("missing") / pl.col("n"),
        pl.when(others("n") > 0).then(others("missing") / others("n")),
    )
    pooled = pl.col("missing").sum().over("metric") / pl.col("n").sum().over("metric")
    # One session's calls are unknown for one reason, so sessions are what is counted.
    error = (pooled * (1 - pooled) * (1 / pl.col("sessions") + 1 / others("sessions"))).sqrt()
    gap = (own - rest).abs()
    return table.with_columns(
        missing_share=own,
        others_share=rest,
        flagged=((gap > _UNEQUAL_COVERAGE) & (gap > _Z_LIMIT * error)).fill_null(False),
    ).sort("metric", "level")


def sensitivity(leaderboard: pl.DataFrame) -> pl.DataFrame:
    """E-values (VanderWeele and Ding, 2017), with the baseline taken as known."""
    rate, baseline = pl.col("adjusted_rate"), pl.col("baseline_rate")
    low, high = pl.col("ci_low"), pl.col("ci_high")
    # As a share of the estimate, since the rates stop at 0 and 1 and the interval does not.
    nearest = (pl.when(low > 0).then(low).when(high < 0).then(high) / pl.col("net_improvement")).fill_null(0)

    def ratio(level: pl.Expr) -> pl.Expr:
        return pl.max_horizontal(level / baseline, baseline / level)

    def e_value(risk_ratio: pl.Expr) -> pl.Expr:
        return risk_ratio + (risk_ratio * (risk_ratio - 1)).sqrt()

    return leaderboard.filter(
        "is_rate",
        pl.col("design").is_in(UNRANDOMIZED),
        pl.col("se").is_not_null(),
        rate > 1e-9,
        baseline > 1e-9,
    ).with_columns(
        risk_ratio=ratio(rate),
        e_value=e_value(ratio(rate)),
        e_value_interval=e_value(ratio(baseline + nearest * (rate - baseline))),
    )


def adherence(window: Window, sessions: pl.LazyFrame, component: str) -> pl.DataFrame:
    """Per experiment and arm, the sessions that left it and the users who also hold another."""
    own = sessions.select("position", "user", "first_model", "last_model").collect()
    frame = with_assignments(own, window.assignments, component).drop_nulls("arm")
    replies = window.turns.join(frame.select("position", "arm"), on="position")
    other_model = replies.filter(pl.col("model") != pl.col("arm"))["position"]
    switched = pl.any_horizontal(
        pl.col("position").is_in(other_model.implode()), pl.col("first_model", "last_model") != pl.col("arm")
    ).fill_null(False)
    # A ramp moves users between arms by design, but only when the split changes.
    conflicting = pl.col("by_user") & (
        pl.col("arm").n_unique().over("user", "experiment", "split", "by_user") > 1
    )
    table = (
        frame.with_columns(level="arm", switched=switched, conflicting=conflicting)
        .group_by("experiment", "level")
        .agg(
            n=pl.len(),
            n_users=pl.col("user").drop_nulls().n_unique(),
            switched=pl.col("switched").sum(),
            conflicting_users=pl.col("user").filter("conflicting").drop_nulls().n_unique(),
        )
    )
    known = pl.when(pl.lit(component == MODEL)).then("switched")
    return table.with_columns(switched=known, switched_share=known / pl.col("n")).sort("experiment", "level")


def adherence_notes(table: pl.DataFrame) -> list[str]:
    notes = []
    if switched := table["switched"].sum():
        notes.append(f"Another model answered in {switched:,} of {table['n'].sum():,} assigned sessions.")
    if table["conflicting_users"].sum():
        notes.append("Some users hold two assignments.")
    return [*notes, "Each session counts as assigned; see the table adherence."] if notes else []

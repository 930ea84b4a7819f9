"""Marts made from one frame with a row per session, and the results of estimating on them."""

from contextlib import contextmanager
from datetime import date

import duckdb
import numpy as np
import polars as pl

from netlift.config import Config
from netlift.config.estimation import Estimation
from netlift.steps.results import compute_results
from netlift.warehouse.analysis import read_window
from netlift.warehouse.catalog import published_tables
from netlift.workspace import bundled

AS_OF = date(2026, 6, 30)
USUAL = ("task_success", "correction", "abandonment", "shell_reliability", "cost_usd")
# A frame without the default parts of overall is scored on plain metrics, as a seed override would have it.
PLAIN_WEIGHTS = {
    "task_success": 3.0, "confirmation": 2.0, "shell_reliability": 2.0, "correction": 1.0, "abandonment": 1.0,
}  # fmt: skip
_SEEDS = bundled("dbt_project") / "seeds"
_DEFAULTS = {
    "session_date": pl.lit(date(2026, 6, 10)),
    "week": pl.lit(date(2026, 6, 8)),
    "population": pl.lit("live"),
    "source_format": pl.lit("native"),
    "task_category": pl.lit("coding"),
    "stratum": pl.lit("coding|low"),
    "unit": pl.lit(None, pl.String),
}


@contextmanager
def marts(frame, order=0, **others):
    """Columns named after a metric are its values, and a `unit` marks an assignment of the model.

    `others` are the rows of further marts. Session ids are the frame's row numbers.
    """
    missing = {name: value for name, value in _DEFAULTS.items() if name not in frame.columns}
    frame = frame.with_columns(**missing, session_id=pl.int_range(pl.len()).cast(pl.String))
    frame = frame.sample(fraction=1, shuffle=True, seed=order)
    metrics = pl.read_csv(_SEEDS / "metrics.csv").filter(pl.col("metric").is_in([*USUAL, *frame.columns]))
    if "result_credit" not in frame.columns:
        weight = pl.col("metric").replace_strict(PLAIN_WEIGHTS, default=0.0)
        metrics = metrics.with_columns(weight_coding=weight, weight_work=weight, weight_chat=weight)
    measured = [name for name in metrics["metric"] if name in frame.columns]
    values = frame.select("session_id", pl.col(measured).cast(pl.Float64))
    assigned = frame.drop_nulls("unit").with_columns(
        pl.col("unit").replace("unsaid", None), component=pl.lit("model"), arm="model"
    )
    rows = {
        "sessions": frame,
        "assignments": assigned,
        "session_metrics": values.unpivot(measured, index="session_id", variable_name="metric"),
    } | others
    with duckdb.connect() as database:
        database.register("metrics", metrics)
        database.register("signal_types", pl.read_csv(_SEEDS / "signal_types.csv"))
        for name in ("sessions", "assignments", "session_metrics", "signals", "tool_calls", "turns"):
            types = {column.name: column.data_type for column in published_tables()[name].columns}
            database.execute(f"create table {name} ({', '.join(f'{c} {t}' for c, t in types.items())})")
            if name in rows:
                database.register("given", rows[name].select(c for c in rows[name].columns if c in types))
                database.execute(f"insert into {name} by name from given")
        yield database


def window_of(frame, **others):
    with marts(frame, **others) as database:
        return read_window(database, AS_OF, None, 60)


def results(frame, window=None, order=0, tables=None, **settings):
    quick = {"permutations": 200, "method_comparison_sessions": 0}
    with marts(frame, order, **(tables or {})) as database:
        return compute_results(database, AS_OF, window, Config(estimation=Estimation(**quick | settings)))


def row(tables, level, metric, scope="all"):
    [found] = tables["leaderboard"].filter(level=level, metric=metric, scope=scope).to_dicts()
    return found


def counts(**rates):
    """Two hundred sessions of each model, with exactly these shares of success and of correction."""
    index = np.arange(200)
    return pl.concat(
        pl.DataFrame(
            {"task_success": index < round(200 * good), "correction": index * 7 % 200 < round(200 * bad)}
        ).with_columns(model=pl.lit(model))
        for model, (good, bad) in rates.items()
    )

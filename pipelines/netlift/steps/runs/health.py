"""How the pipeline is doing. It is read from the lake, which also has the runs that published nothing."""

from dataclasses import dataclass
from datetime import date, datetime

import polars as pl

from netlift.lake import Lake
from netlift.landing.ledger import read_rejects
from netlift.steps.runs.alerting import read_alerts
from netlift.steps.runs.history import read_runs


@dataclass(frozen=True)
class Health:
    # Of the last full run for the newest date. A backfill or an intraday batch says nothing of the nights.
    as_of: date | None
    published_at: datetime | None
    runs: pl.DataFrame
    rejects: pl.DataFrame
    open_alerts: pl.DataFrame


def read_health(lake: Lake) -> Health:
    runs = read_runs(lake)
    good = runs.filter(pl.col("status") == "published").sort("as_of", "finished_at")
    as_of, published_at = good.select("as_of", "finished_at").row(-1) if good.height else (None, None)
    rejects = read_rejects(lake).group_by("file", "reason").len("records")
    alerts = read_alerts(lake)
    return Health(
        as_of,
        published_at,
        runs,
        rejects.sort("records", "file", "reason", descending=[True, False, False]),
        alerts.filter(pl.col("status") == "open") if alerts.height else alerts,
    )

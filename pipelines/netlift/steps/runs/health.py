"""How the pipeline is doing. It is read from the lake, which also has the runs that published nothing."""

from dataclasses import dataclass
from datetime import date, datetime

import polars as pl

from netlift.errors import DamageError
from netlift.lake import Lake
from netlift.lake.integrity import find_damage, refuse
from netlift.landing.ledger import read_rejects
from netlift.steps.runs.alerting import read_alerts
from netlift.steps.runs.history import read_runs, read_unrecorded_runs
from netlift.warehouse.opening import find_fault
from netlift.workspace import Workspace


@dataclass(frozen=True)
class Health:
    # Of the last full run for the newest date. A backfill or an intraday batch says nothing of the nights.
    as_of: date | None
    published_at: datetime | None
    runs: pl.DataFrame
    rejects: pl.DataFrame
    open_alerts: pl.DataFrame


def find_faults(workspace: Workspace, lake: Lake) -> list[str]:
    """What is damaged, each with its remedy."""
    faults = [fault] if (fault := find_fault(workspace)) else []
    try:
        if find_damage(lake):
            # A writer may have retired a part between the reading of the manifests and the listing.
            refuse(lake := Lake(lake.url, lake.endpoint), find_damage(lake))
    except DamageError as error:
        faults.append(str(error))
    return faults


def read_health(workspace: Workspace, lake: Lake) -> Health:
    runs = pl.concat([read_runs(lake), read_unrecorded_runs(workspace, lake)]).sort("started_at")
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

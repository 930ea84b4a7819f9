"""The published tables that account for the pipeline's own work."""

import polars as pl

from netlift.landing.ledger import read_files, read_rejects
from netlift.landing.side_tables import read_assigned_units
from netlift.reviewing.scoring import read_scored
from netlift.steps.runs import alerting
from netlift.steps.runs.history import read_runs
from netlift.steps.runs.job import Job


def read_operations(job: Job) -> dict[str, pl.DataFrame]:
    return {
        "files": read_files(job.lake),
        "rejects": read_rejects(job.lake),
        "runs": read_runs(job.lake),
        "assigned_units": read_assigned_units(job.lake),
        "alerts": alerting.read_alerts(job.lake),
        **read_scored(job.lake),
    }

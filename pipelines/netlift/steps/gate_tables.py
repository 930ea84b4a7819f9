"""The gate_tables step: Great Expectations checks the derived tables."""

import logging

import duckdb

from netlift.steps import transform
from netlift.steps.runs import gates
from netlift.steps.runs.job import Job
from netlift.warehouse.definitions import overlay
from netlift.warehouse.opening import connect_warehouse
from netlift.warehouse.withholding import describe_changes, describe_partial_costs

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    if not job.run.idle:
        with transform.open_tables(job, __name__) as database:
            _warn_of_left_out(database)
            gates.enforce(job, database, "tables")
    elif not job.run.request.provisional:
        with connect_warehouse(job.workspace) as database:
            _warn_of_left_out(database)


def _warn_of_left_out(database: duckdb.DuckDBPyConnection) -> None:
    for describe in (describe_changes, describe_partial_costs, overlay.describe_empty):
        for warning in describe(database):
            log.warning("%s", warning)


def summarize(job: Job) -> str:
    return gates.summarize(job, "tables")


def ensure(job: Job) -> None:
    """Runs the gate, unless it has passed on the tables as they now stand."""
    if not transform.is_current(job, __name__):
        run(job)

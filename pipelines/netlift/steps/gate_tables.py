"""The gate_tables step: Great Expectations checks the derived tables."""

import logging

from netlift.steps import transform
from netlift.steps.runs import gates
from netlift.steps.runs.job import Job
from netlift.warehouse.withholding import describe_changes, describe_partial_costs

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    with transform.open_tables(job, __name__) as database:
        for warning in (*describe_changes(database), *describe_partial_costs(database)):
            log.warning("%s", warning)
        gates.enforce(job, database, "tables")


def summarize(job: Job) -> str:
    return gates.summarize(job, "tables")


def ensure(job: Job) -> None:
    """Runs the gate, unless it has passed on the tables as they now stand."""
    if not transform.is_current(job, __name__):
        run(job)

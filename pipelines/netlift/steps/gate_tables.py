"""The gate_tables step: Great Expectations checks the derived tables."""

from netlift.steps import transform
from netlift.steps.runs import gates
from netlift.steps.runs.job import Job


def run(job: Job) -> None:
    with transform.open_tables(job, __name__) as database:
        gates.enforce(job, database, "tables")


def ensure(job: Job) -> None:
    """Runs the gate, unless it has passed on the tables as they now stand."""
    if not transform.is_current(job, __name__):
        run(job)

"""The gate_results step: Great Expectations checks the estimates."""

from netlift.steps import estimate, transform
from netlift.steps.runs import gates
from netlift.steps.runs.job import Job


def run(job: Job) -> None:
    with transform.open_tables(job, __name__, estimate.read_staged(job)) as database:
        gates.enforce(job, database, "results")


def summarize(job: Job) -> str:
    return gates.summarize(job, "results")


def ensure(job: Job) -> None:
    """Runs the gate, unless it has passed on the tables as they now stand."""
    if not transform.is_current(job, __name__):
        run(job)

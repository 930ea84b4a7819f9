"""What a scheduler needs to fan a step out: `split`, then `perform_shard` for each ticket, then the step."""

from typing import TypedDict

from netlift.config import load_config
from netlift.steps.runner import perform
from netlift.steps.runs.job import Job, load_run
from netlift.workspace import Workspace

SHARDED = ("land", "label", "estimate")


class Ticket(TypedDict):
    """Where one shard's order is. A scheduler stores and shows it, so it holds nothing private."""

    lake: str
    endpoint: str | None
    run_id: str
    step: str
    number: int


def split(name: str, workspace: Workspace, run_id: str) -> list[Ticket]:
    """Divides a step of SHARDED. There are no tickets if it is too small for that."""
    perform(f"split_{name}", workspace, run_id)
    job = Job(workspace, load_config(workspace), load_run(workspace, run_id))
    return [
        Ticket(lake=job.lake.url, endpoint=job.lake.endpoint, run_id=run_id, step=name, number=number)
        for number in range(job.run.counts.get(f"{name}_shards", 0))
    ]


def perform_shard(ticket: Ticket, workspace: Workspace) -> None:
    """Needs no lock, and is safe to repeat."""
    from netlift.steps.sharding import work

    work(ticket, workspace)

"""Lands new agent logs, estimates each model's net improvement, and publishes what passes the gates.

The workspace is `NETLIFT_HOME`. The tasks need a pool named `netlift_writer` with one slot. With
CeleryExecutor, a worker that has the workspace must listen on the queue `netlift_workspace`. The shards
need only the lake and the pseudonym key, and are skipped when there is little to do.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from functools import partial

from airflow.sdk import CronDataIntervalTimetable, chain, dag, task
from airflow.sdk.exceptions import AirflowFailException

from netlift import steps
from netlift.errors import GateError, UsageError
from netlift.workspace import Workspace

log = logging.getLogger(__name__)


@contextmanager
def failing_at_once() -> Iterator[None]:
    """A failed gate or a wrong setting would fail again, so it is not retried."""
    try:
        yield
    except (GateError, UsageError) as error:
        raise AirflowFailException(str(error)) from None


def begin(ds: str | None = None) -> str:
    # A manual run may have no logical date. Like `netlift run`, it then takes the newest session's.
    workspace = Workspace.locate()
    log.info("Running in %s as of %s", workspace.root, ds or "the newest session's date")
    with failing_at_once():
        return steps.begin(workspace, as_of=date.fromisoformat(ds) if ds else None)


def perform(name: str, netlift_run: str) -> str:
    with failing_at_once():
        return steps.perform(name, Workspace.locate(), netlift_run)


def split(name: str, netlift_run: str) -> list[steps.Ticket]:
    with failing_at_once():
        return steps.split(name, Workspace.locate(), netlift_run)


def shard(ticket: steps.Ticket) -> str:
    return steps.perform_shard(ticket, Workspace.locate())


def netlift_nightly() -> None:
    # Backfills ignore max_active_runs, but not the pool.
    writer = partial(task, pool="netlift_writer", queue="netlift_workspace", trigger_rule="none_failed")
    # A lost worker is the usual fault, and another can start at once.
    anywhere = partial(task, retries=3, retry_delay=timedelta(seconds=5), retry_exponential_backoff=4)
    run = writer()(begin)()
    tasks = []
    for name in steps.NAMES:
        if name in steps.SHARDED:
            tickets = writer(task_id=f"split_{name}")(split)(name, run)
            tasks += [tickets, anywhere(task_id=f"{name}_shard")(shard).expand(ticket=tickets)]
        tasks.append(writer(task_id=name)(perform)(name, run))
    chain(*tasks)


dag(
    # With an interval, the run at midnight is dated the day that has just ended.
    schedule=CronDataIntervalTimetable("0 0 * * *", timezone="UTC"),
    start_date=datetime(2020, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
    default_args={
        # Later steps go first, so that a run finishes before the next one starts.
        "weight_rule": "upstream",
        "retries": 2,
        "retry_delay": timedelta(minutes=1),
    },
    doc_md=__doc__,
    tags=["netlift"],
)(netlift_nightly)()

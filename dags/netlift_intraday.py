"""Lands new agent logs every five minutes, checks the alerts, and publishes provisional figures.

The workspace is `NETLIFT_HOME`. The task needs a pool named `netlift_writer` with one slot. With
CeleryExecutor, a worker that has the workspace must listen on the queue `netlift_workspace`.
"""

from datetime import UTC, datetime, timedelta

from airflow.sdk import dag, task

from netlift import steps
from netlift.landing.account import describe_account
from netlift.workspace import Workspace


def batch() -> str:
    # One task: a process for each step would cost more than a small batch does.
    run = steps.intraday(Workspace.locate())
    outcome = "Nothing new to publish." if run.idle else "Published provisional figures."
    return f"{describe_account(run.counts)} {outcome}"


def netlift_intraday() -> None:
    task(batch)()


dag(
    schedule="*/5 * * * *",
    start_date=datetime(2020, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
    # The next batch is the retry.
    default_args={
        "pool": "netlift_writer",
        "queue": "netlift_workspace",
        "retries": 0,
        "execution_timeout": timedelta(hours=6),
    },
    doc_md=__doc__,
    tags=["netlift"],
)(netlift_intraday)()

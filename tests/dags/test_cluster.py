"""`netlift airflow --cluster`: a real scheduler, two Celery workers, PostgreSQL, Redis and an S3 server.

One night stands for every test. A backfill runs beside the nightly run, and a worker is killed in a shard.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise

import psutil
import psycopg2
import pytest
import redis
from polars.testing import assert_frame_equal

from netlift import steps
from netlift.errors import UsageError
from netlift.local_airflow import backends, serve
from netlift.simulation import DEMO, write_logs
from netlift.workspace import Workspace
from tests.conftest import require
from tests.dags.running import DAG, Server, is_alive, tables
from tests.logs import published
from tests.s3 import Bucket, local_s3

pytestmark = pytest.mark.long

PATIENCE_SECONDS = 1500
SETTINGS = "estimation: {method_comparison_sessions: 0}\n"


@dataclass
class Night:
    server: Server
    bucket: Bucket
    alone: Workspace
    newest: date
    earlier: list[date]
    # The shard that was running on the worker that was killed.
    victim: dict
    runs: list[dict]
    # The date of `reports/latest`, each time that it was looked at.
    latest: list[str]

    def tasks(self):
        path = f"{DAG}/dagRuns/~/taskInstances?order_by=id&limit=100&offset="
        return [task for start in (0, 100) for task in self.server.call(f"{path}{start}")["task_instances"]]


def until(found, pause=2):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := found()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
    return value


def kill_a_busy_worker(server):
    """As a machine is lost: the worker and its task at once. Returns the task."""

    def running():
        return server.call(f"{DAG}/dagRuns/~/taskInstances?state=running")["task_instances"]

    for task in running():
        if task["task_id"].endswith("_shard") and task["pid"]:
            with suppress(psutil.NoSuchProcess):
                process = psutil.Process(task["pid"])
                process.suspend()
                if task["id"] not in {each["id"] for each in running()}:
                    process.resume()
                    continue
                (worker,) = (each for each in process.parents() if each.ppid() == server.process.pid)
                for member in (worker, *worker.children(recursive=True)):
                    member.kill()
                return task
    return None


def latest_date(workspace):
    with suppress(FileNotFoundError):
        return (workspace.reports / "latest/leaderboard.csv").read_text().splitlines()[1].partition(",")[0]


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    require(backends.postgres_programs() and shutil.which("redis-server"), "PostgreSQL and Redis")
    folder = tmp_path_factory.mktemp("cluster")
    alone, home = Workspace(folder / "alone"), Workspace(folder / "my workspace")
    first_day = datetime.now(UTC).date() - timedelta(4)
    write_logs(replace(DEMO, sessions=400, users=300, first_day=first_day, days=4), alone.inbox)
    with local_s3() as endpoint:
        bucket = Bucket(endpoint)
        bucket.client.put(f"{alone.inbox}/", f"{bucket.url}/logs/", recursive=True)
        bucket.configure(home, f"shards: 2\n{SETTINGS}")
        alone.settings.write_text(SETTINGS)
        for workspace in (alone, home):
            workspace.key.write_text("one key, so that pseudonyms agree")
        server = Server(folder, "--cluster")
        with server.process:
            try:
                server.log_in()
                yield watch(server, bucket, alone)
            finally:
                server.process.terminate()
                server.process.wait()
                shutil.rmtree((home.root / "airflow/postgres").resolve(), ignore_errors=True)


def run_alone(workspace, days):
    script = (
        "import datetime, sys; from netlift import steps, workspace\n"
        "for day in map(datetime.date.fromisoformat, sys.argv[1:]):\n"
        "    steps.run(workspace.Workspace.locate(), as_of=day)"
    )
    environment = os.environ | {"NETLIFT_HOME": str(workspace.root)}
    subprocess.run([sys.executable, "-c", script, *map(str, days)], env=environment, check=True)


def watch(server, bucket, alone):
    def runs():
        return server.call(f"{DAG}/dagRuns")["dag_runs"]

    victim = until(lambda: kill_a_busy_worker(server), 0.3)
    newest = date.fromisoformat(runs()[0]["logical_date"][:10])
    earlier = [newest - timedelta(days) for days in (2, 1)]
    command = (
        f"airflow backfill create --dag-id netlift_nightly --from-date {earlier[0]} --to-date {earlier[-1]}"
    )
    subprocess.run(
        ["sh", "-c", f". ./environment.sh && {command}"], cwd=server.workspace.root / "airflow", check=True
    )
    latest = []

    def finished():
        latest.append(latest_date(server.workspace))
        return all(run["state"] in {"success", "failed"} for run in runs())

    with ThreadPoolExecutor(1) as beside:
        reference = beside.submit(run_alone, alone, [newest, *earlier])
        until(finished)
        reference.result()
    latest.append(latest_date(server.workspace))
    return Night(server, bucket, alone, newest, earlier, victim, runs(), [day for day in latest if day])


def test_a_backfill_runs_beside_the_nightly_run_and_never_becomes_latest(night):
    states = {run["logical_date"][:10]: (run["run_type"], run["state"]) for run in night.runs}
    assert states == {
        str(night.newest): ("scheduled", "success"),
        **{str(day): ("backfill", "success") for day in night.earlier},
    }
    (nightly,) = (run for run in night.runs if run["run_type"] == "scheduled")
    assert any(run["start_date"] < nightly["end_date"] for run in night.runs if run is not nightly)
    assert night.latest == sorted(night.latest)
    assert night.latest[-1] == str(night.newest)
    assert published(night.server.workspace, "select distinct as_of from leaderboard") == [(night.newest,)]


def test_no_two_writers_overlap(night):
    spans = sorted((t["start_date"], t["end_date"]) for t in night.tasks() if t["pool"] == "netlift_writer")
    assert len(spans) == 3 * (1 + len(steps.NAMES) + len(steps.SHARDED))
    assert all(end <= start for (_, end), (start, _) in pairwise(spans))


def test_the_killed_workers_shard_is_tried_again_and_the_shards_are_used(night):
    def place(task):
        return task["dag_run_id"], task["task_id"], task["map_index"]

    (retried,) = (task for task in night.tasks() if place(task) == place(night.victim))
    assert (retried["state"], retried["try_number"] > 1) == ("success", True)
    counts = [json.loads(row) for (row,) in published(night.server.workspace, "select counts from runs")]
    for step in steps.SHARDED:
        assert any(each.get(f"{step}_shards_used") == 2 for each in counts)
    assert any(each["pieces_from_shards"] for each in counts)
    assert night.bucket.keys("lake/work") == []
    assert not night.server.workspace.lake.exists()


def test_the_tables_equal_those_of_one_process(night):
    by_cluster, by_one = tables(night.server.workspace), tables(night.alone)
    assert by_cluster.keys() == by_one.keys()
    for name in by_one:
        assert_frame_equal(by_cluster[name], by_one[name], check_exact=True)
    assert by_one["leaderboard_history"]["as_of"].n_unique() == 3
    assert "ok" in by_one["leaderboard"]["status"]


def test_the_servers_ask_for_a_password_on_loopback_and_ctrl_c_leaves_no_process(night):
    server = night.server
    addresses, children = server.listening(), server.children()
    assert [host for host, _ in addresses] == ["127.0.0.1"] * 3
    settings = (server.workspace.root / "airflow/environment.sh").read_text()
    broker, database = (re.search(rf"@127.0.0.1:(\d+)/{name}", settings)[1] for name in ("0", "postgres"))
    with pytest.raises(redis.AuthenticationError):
        redis.Redis("127.0.0.1", broker).ping()
    with pytest.raises(psycopg2.OperationalError, match="password"):
        psycopg2.connect(host="127.0.0.1", port=database, user="airflow", password="airflow")

    server.process.send_signal(signal.SIGINT)

    assert server.process.wait(180) == 0
    assert [child for child in children if is_alive(child)] == []


def test_missing_servers_are_named(workspace, monkeypatch):
    monkeypatch.setenv("PATH", os.devnull)
    with pytest.raises(UsageError, match="apt-get install postgresql redis-server"):
        serve(workspace, 0, print, cluster=True)

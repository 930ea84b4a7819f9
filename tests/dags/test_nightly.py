"""The nightly DAG, run by a real Airflow."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from datetime import date

import pytest
from polars.testing import assert_frame_equal

from netlift import steps
from netlift.simulation import DEMO, write_logs
from netlift.workspace import Workspace, bundled
from tests.dags.running import tables
from tests.logs import published, session, write_log
from tests.processes import netlift

pytestmark = pytest.mark.long

# Before the last day of the logs, so that a DAG that ignored its date would differ.
DAY = date(2026, 6, 3)
WORLD = replace(DEMO, sessions=500, users=400, first_day=date(2026, 6, 1), days=4)


class Airflow:
    def __init__(self, folder):
        self.workspace = Workspace(folder / "workspace")
        self.home = folder / "airflow"

    def __call__(self, *arguments):
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("AIRFLOW", "NETLIFT"))} | {
            "NETLIFT_HOME": str(self.workspace.root),
            "AIRFLOW_HOME": str(self.home),
            "AIRFLOW__CORE__DAGS_FOLDER": str(bundled("dags")),
        }
        command = [sys.executable, "-m", "airflow", *arguments]
        return subprocess.run(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=900
        )

    def last_run(self):
        """Its state, and each task's state and number of tries."""
        with closing(sqlite3.connect(self.home / "airflow.db")) as database:
            run_id, state = database.execute("select run_id, state from dag_run order by id desc").fetchone()
            query = "select task_id, state, try_number from task_instance where run_id = ?"
            return state, {task: (state, tries) for task, state, tries in database.execute(query, [run_id])}


@pytest.fixture(scope="module")
def airflow(tmp_path_factory):
    """An Airflow that has run the DAG once, for DAY."""
    airflow = Airflow(tmp_path_factory.mktemp("nightly"))
    write_logs(WORLD, airflow.workspace.inbox)
    for arguments in (("db", "migrate"), ("dags", "test", "netlift_nightly", str(DAY))):
        done = airflow(*arguments)
        assert done.returncode == 0, done.stdout[-5000:]
    airflow.log = done.stdout
    return airflow


def test_the_task_logs_say_what_each_step_did(airflow):
    report = airflow.workspace.reports / str(DAY) / "index.html"
    for words in ("500 landed", "500 sessions", "checks on the results passed", "Open alerts", str(report)):
        assert words in airflow.log
    assert "Returned value was: None" not in airflow.log


def test_the_dag_gives_the_same_tables_as_the_command(airflow, workspace):
    shutil.copytree(airflow.workspace.inbox, workspace.inbox)
    # Users' pseudonyms agree only under one key.
    shutil.copy(airflow.workspace.key, workspace.key)
    done = netlift("run", "--date", DAY, "--home", workspace.root)
    assert done.returncode == 0, done.stderr

    by_dag, by_command = tables(airflow.workspace), tables(workspace)
    assert by_dag.keys() == by_command.keys()
    for name in by_dag:
        assert_frame_equal(by_dag[name], by_command[name], check_exact=True)
    assert set(by_dag["leaderboard"]["as_of"]) == {DAY}
    assert "ok" in by_dag["leaderboard"]["status"]
    assert (airflow.workspace.reports / str(DAY) / "index.html").exists()


def test_the_intraday_dag_publishes_new_sessions_and_keeps_the_leaderboard(airflow):
    workspace = airflow.workspace
    before = published(workspace, "from leaderboard_history")
    write_log(workspace.inbox / "late.jsonl", session("late", day="2026-06-04"))

    done = airflow("dags", "test", "netlift_intraday")

    assert done.returncode == 0, done.stdout[-5000:]
    assert published(workspace, "select count(*) from sessions") == [(WORLD.sessions + 1,)]
    assert published(workspace, "select provisional, leaderboard_as_of from freshness") == [(True, DAY)]
    assert published(workspace, "from leaderboard_history") == before


def test_a_failed_gate_fails_the_run_at_once_and_publishes_nothing(airflow):
    workspace = airflow.workspace
    last_good = workspace.warehouse.read_bytes()
    suite = workspace.root / "expectations/tables/volume.yml"
    suite.parent.mkdir(parents=True)
    suite.write_text(
        "query: from sessions\n"
        "expectations:\n"
        "  - {description: busy day, type: expect_table_row_count_to_be_between, kwargs: {min_value: 600}}\n"
    )

    done = airflow("dags", "test", "netlift_nightly", "2026-06-04")

    assert done.returncode != 0
    assert "volume: busy day" in done.stdout
    state, tasks = airflow.last_run()
    assert state == "failed"
    assert tasks["gate_tables"] == ("failed", 1)
    later = steps.NAMES[steps.NAMES.index("gate_tables") + 1 :]
    assert {tasks[name][0] for name in later} == {"upstream_failed"}
    assert workspace.warehouse.read_bytes() == last_good
    assert not (workspace.reports / "2026-06-04").exists()

from datetime import date, timedelta

import duckdb
import polars as pl

from netlift.lake import Lake
from netlift.steps.runs.history import RUNS
from netlift.steps.runs.job import utc_now
from tests.logs import perform, session, write_log
from tests.processes import netlift


def record(workspace, hours_ago, day, status, **fields):
    at = utc_now() - timedelta(hours=hours_ago)
    row = {"run_id": f"r{hours_ago}", "as_of": date(2026, 6, day), "status": status, **fields}
    lake = Lake(str(workspace.lake))
    lake.commit([lake.write("runs", pl.DataFrame([{**row, "started_at": at, "finished_at": at}], RUNS))])


def test_a_workspace_that_never_ran_fails_the_check_and_is_not_created(workspace):
    result = netlift("status", "--check", "--home", workspace.root)
    assert (result.returncode, workspace.root.exists()) == (1, False)
    assert "No run has published" in result.stdout


def test_neither_a_backfill_nor_an_intraday_batch_hides_a_dead_nightly(workspace, tmp_path):
    perform(workspace, ["land"], write_log(tmp_path / "a.jsonl", session("s1"), '{"session_id": oops}'))
    with duckdb.connect(workspace.warehouse) as database:
        database.execute("create table sessions as select 1 as n; create table leaderboard as select 1 as n")
    record(workspace, 30, 9, "published")
    record(workspace, 6, 10, "gate_failed", failed_step="gate_tables", error="no sessions")
    record(workspace, 2, 1, "published")
    record(workspace, 1, 11, "provisional")
    stale = netlift("status", "--check", "--home", workspace.root)
    assert stale.returncode == 1
    assert "30 hours old" in stale.stderr
    for line in ("as of 2026-06-09, and", "gate_failed at gate_tables: no sessions", "Rejected records: 1"):
        assert line in stale.stdout
    assert netlift("status", "--check", "--max-age", "2 days", "--home", workspace.root).returncode == 0


def test_an_age_needs_its_unit(workspace):
    result = netlift("status", "--check", "--max-age", "26", "--home", workspace.root)
    assert (result.returncode, "with a unit" in result.stderr) == (2, True)

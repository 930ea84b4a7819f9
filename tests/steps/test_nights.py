"""One workspace over several nights."""

from datetime import date

import duckdb
import pytest

from netlift import steps
from netlift.errors import GateError
from netlift.steps.backfill import backfill
from tests.logs import day_of_sessions, published, session, write_log
from tests.processes import forked, netlift

pytestmark = pytest.mark.long


def test_a_backfilled_date_counts_no_later_session_and_never_becomes_latest(two_days, copy_of):
    workspace = copy_of(two_days)
    backfill(workspace, date(2026, 5, 31), date(2026, 6, 1))
    sizes = "select distinct as_of, n from {} where metric = 'task_success' and scope = 'all' order by 1"
    assert published(workspace, sizes.format("leaderboard_history")) == [
        (date(2026, 6, 1), 40),
        (date(2026, 6, 2), 80),
    ]
    assert published(workspace, sizes.format("leaderboard")) == [(date(2026, 6, 2), 80)]
    report = {path.name: (path / "leaderboard.csv").read_text() for path in workspace.reports.iterdir()}
    assert report["latest"] == report["2026-06-02"] != report["2026-06-01"]


def test_a_failed_gate_names_its_check_exits_3_and_publishes_nothing(tmp_path):
    write_log(tmp_path / "logs/a.jsonl", session("s1", consent=False))
    result = netlift("run", tmp_path / "logs", "--home", tmp_path / "home")
    assert result.returncode == 3
    assert "quality gate on the tables failed" in result.stderr
    assert "sessions" in result.stderr
    assert not {"warehouse.duckdb", "reports"} & {path.name for path in (tmp_path / "home").iterdir()}


def test_the_last_good_warehouse_outlives_a_failed_gate_and_an_open_reader_outlives_a_run(two_days, copy_of):
    workspace = copy_of(two_days)
    before = workspace.warehouse.read_bytes()
    damaged = [f'{{"session_id": "bad-{n}", "turns": "none"}}' for n in range(500)]
    log = write_log(workspace.inbox / "b.jsonl", *day_of_sessions("2026-06-02", 41), *damaged)
    with pytest.raises(GateError):
        steps.run(workspace)
    assert workspace.warehouse.read_bytes() == before

    write_log(log, *day_of_sessions("2026-06-02", 41))
    with duckdb.connect(workspace.warehouse, read_only=True) as analyst:
        assert forked(steps.run, workspace) == 0
        assert analyst.execute("select count(*) from sessions").fetchall() == [(160,)]
    assert published(workspace, "select count(*) from sessions") == [(162,)]
    assert published(workspace, "select status from runs order by started_at")[-2:] == [
        ("gate_failed",),
        ("published",),
    ]

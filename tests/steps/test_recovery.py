"""Kills, a full disk, and writers that meet."""

import multiprocessing
import os
import pkgutil
import resource
import shutil
import signal
import threading
import time

import duckdb
import pytest

from netlift import steps
from netlift.errors import FullDiskError
from netlift.reporting.atomic_replace import replace_folder
from netlift.steps.runs.history import read_runs
from netlift.steps.runs.lock import writer_lock
from netlift.workspace import Workspace
from tests.landing.lakes import configure, lake_of
from tests.logs import published, session, write_log
from tests.processes import forked

# In each step, a call that comes when some of its work is on disk and some is not.
MIDWAY = {
    "land": "netlift.lake.store.Lake.commit",
    "label": "netlift.warehouse.build.write_state",
    "transform": "netlift.assembly.merge.finish_work",
    "gate_tables": "netlift.quality.check",
    "alert": "netlift.steps.runs.alerting.save_alert_state",
    "estimate": "polars.DataFrame.write_parquet",
    "gate_results": "netlift.quality.check",
    "publish": "netlift.warehouse.publish.published_tables",
    "export": "netlift.reporting.atomic_replace._exchange",
}


def run_until_killed(root, fatal_step):
    def arm(step, done, total):
        if step == fatal_step and total is None:
            owner, _, name = MIDWAY[step].rpartition(".")
            setattr(pkgutil.resolve_name(owner), name, lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL))

    steps.run(Workspace(root), progress=arm)


def run_with_little_room(root, size, said):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    try:
        steps.run(Workspace(root))
    except FullDiskError as error:
        said.send(str(error))


def report(workspace):
    return {path.name: path.read_bytes() for path in (workspace.reports / "latest").iterdir()}


@pytest.fixture(scope="module")
def yesterday(tmp_path_factory):
    configure(workspace := Workspace(tmp_path_factory.mktemp("good")), estimation={"permutations": 0})
    write_log(workspace.inbox / "a.jsonl", session("first", "Fix it", "Wrong", success=False))
    steps.run(workspace)
    write_log(workspace.inbox / "b.jsonl", session("second", "Fix it", "Thanks, that works", success=True))
    return workspace


@pytest.fixture
def workspace(yesterday, copy_of):
    return copy_of(yesterday)


def assert_recovers(workspace):
    steps.run(workspace)
    rate = "select n, rate from leaderboard where metric = 'task_success' and scope = 'all'"
    assert published(workspace, rate) == [(2, 0.5)]
    assert published(workspace, "select session_id, human_turns from sessions order by 1") == [
        ("first", 2),
        ("second", 2),
    ]
    listed = {workspace.lake / part.path for part in lake_of(workspace).parts()}
    assert set(workspace.lake.rglob("*.parquet")) == listed
    for leftover in ("build/runs/*", "build/staged*", "**/*.partial", "reports/.*"):
        assert list(workspace.root.glob(leftover)) == []


@pytest.mark.long
def test_a_kill_in_any_step_costs_an_analyst_nothing_and_the_next_run_recovers(workspace):
    assert tuple(MIDWAY) == steps.NAMES
    good_report, good_tables = report(workspace), workspace.warehouse.read_bytes()
    with duckdb.connect(workspace.warehouse, read_only=True) as analyst:
        for step in steps.NAMES:
            assert forked(run_until_killed, workspace.root, step) == -signal.SIGKILL, step
            assert analyst.execute("select session_id from sessions").fetchall() == [("first",)]
            assert report(workspace) == good_report
            assert (workspace.warehouse.read_bytes() == good_tables) == (step != "export")
    assert_recovers(workspace)
    killed = read_runs(lake_of(workspace)).filter(status="failed")
    assert tuple(killed["failed_step"]) == steps.NAMES


@pytest.mark.long
def test_a_full_disk_gives_one_line_and_leaves_what_was_published(workspace):
    good = report(workspace), workspace.warehouse.read_bytes()
    # Too little for a run's record, for a part of the lake, and for a database.
    for size in (100, 3_000, 200_000):
        heard, said = multiprocessing.Pipe()
        assert forked(run_with_little_room, workspace.root, size, said) == 0
        assert heard.poll(), size
        assert heard.recv() == (
            f"Cannot write in {workspace.root}: File too large. "
            "Make room and run again. What was published stays."
        )
        assert (report(workspace), workspace.warehouse.read_bytes()) == good
    assert_recovers(workspace)


def test_a_second_writer_waits_and_names_the_first(tmp_path, caplog):
    (workspace := Workspace(tmp_path)).create()
    order = []

    def second():
        with writer_lock(workspace, "the backfill"):
            order.append("second")

    with writer_lock(workspace, "the nightly run"):
        (waiting := threading.Thread(target=second)).start()
        while waiting.is_alive() and not caplog.messages:
            time.sleep(0.05)
        order.append("first")
    waiting.join()
    assert order == ["first", "second"]
    assert caplog.messages[0].startswith(f"Waiting for the nightly run (process {os.getpid()} on ")


def test_the_report_folder_is_never_missing_or_half_new(tmp_path, monkeypatch):
    latest, seen = tmp_path / "reports/latest", set()
    for name in ("old/index.html", "old/dropped.csv", "new/index.html", "new/summary.md"):
        write_log(tmp_path / name, name[:3])
    replace_folder(tmp_path / "old", latest)

    def watched(change):
        def look(*arguments, **options):
            seen.add(tuple(sorted((path.name, path.read_text()) for path in latest.iterdir())))
            return change(*arguments, **options)

        return look

    for module, name in ((os, "rename"), (os, "replace"), (os, "unlink"), (shutil, "copyfile")):
        monkeypatch.setattr(module, name, watched(getattr(module, name)))
    replace_folder(tmp_path / "new", latest)
    assert seen == {
        (("dropped.csv", "old\n"), ("index.html", "old\n")),
        (("index.html", "new\n"), ("summary.md", "new\n")),
    }

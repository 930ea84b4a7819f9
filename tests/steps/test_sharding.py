"""Steps that are spread over workers, whatever becomes of the workers."""

import json
import shutil
from dataclasses import replace
from datetime import date
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from netlift import steps
from netlift.config.sources import Source
from netlift.errors import NetliftError
from netlift.lake import Lake, open_lake
from netlift.lake.results import store_results
from netlift.landing.discovery import LogFile
from netlift.landing.land import divide
from netlift.simulation import DEMO, write_logs
from netlift.steps import results
from netlift.steps.forget import forget
from netlift.steps.runs.job import load_run
from netlift.workspace import Workspace
from tests.logs import built, perform, session, write_log

KEY = "the same on every worker"


@pytest.fixture(autouse=True)
def key(no_outside_workspace, monkeypatch):
    monkeypatch.setenv("NETLIFT_PSEUDONYM_KEY", KEY)


@pytest.fixture
def nowhere(tmp_path):
    """A worker's idea of the workspace."""
    return Workspace(tmp_path / "no such folder")


@pytest.fixture
def home(workspace):
    """Three files, and three shards."""
    for name in "abc":
        write_log(
            workspace.inbox / f"{name}.jsonl", session(name, "Fix it", "No, that is wrong", user_id=name)
        )
    workspace.settings.write_text("shards: 3")
    return workspace


def fan_out(name, workspace, run_id, worker, chosen=lambda tickets: tickets):
    for ticket in chosen(json.loads(json.dumps(steps.split(name, workspace, run_id)))):
        steps.perform_shard(ticket, worker)
    steps.perform(name, workspace, run_id)
    return load_run(workspace, run_id).counts


def landed(workspace):
    lake = open_lake(workspace)
    return sorted(lake.read(lake.parts("fragments"))["session_id"])


def strays(workspace):
    """Files of the lake that no manifest lists."""
    live = {workspace.lake / part.path for part in open_lake(workspace).parts()}
    return {*workspace.lake.rglob("*.parquet"), *workspace.lake.glob("work/*/*/*")} - live


def test_shards_in_any_order_and_repeated_give_the_one_process_answer(workspace, nowhere, monkeypatch):
    write_logs(replace(DEMO, sessions=300, users=250, first_day=date(2026, 6, 1), days=3), workspace.inbox)
    # In the first shard and the last: a session's two halves, and two copies of another.
    write_log(workspace.inbox / "0.jsonl", session("cut", "Fix it"), session("copied"))
    write_log(workspace.inbox / "zz.jsonl", session("cut", "No, wrong", first_turn=2), session("copied"))
    workspace.settings.write_text("shards: 3\nestimation: {method_comparison_sessions: 0}")
    alone = Workspace(workspace.root.with_name("alone"))
    shutil.copytree(workspace.root, alone.root)
    perform(alone, ["land", "label"])

    run_id = steps.begin(workspace)
    for name in ("land", "label"):
        counts = fan_out(name, workspace, run_id, nowhere, lambda tickets: tickets[::-1] + tickets)
        assert counts[f"{name}_shards"] == counts[f"{name}_shards_used"] == 3

    for table in ("events", "labels"):
        query = f"from landed.{table} order by all"
        assert built(workspace, query) == built(alone, query)
    # The step itself had only the message that lacked its context to label.
    assert [part.rows for part in open_lake(workspace).parts("labels")][-1] == 1

    steps.perform("transform", workspace, run_id)
    for ticket in steps.split("estimate", workspace, run_id)[::-1]:
        steps.perform_shard(ticket, nowhere)
    with monkeypatch.context() as patch:
        patch.delattr(results, "_piece_tables")
        steps.perform("estimate", workspace, run_id)
    staged = workspace.build / "runs" / run_id / "results"
    by_shards = {path.stem: path.read_bytes() for path in staged.iterdir()}
    perform(workspace, ["land", "estimate"])
    (other,) = set(workspace.build.glob("runs/*/results")) - {staged}
    for name, content in by_shards.items():
        assert_frame_equal(
            pl.read_parquet(content), pl.read_parquet(other / f"{name}.parquet"), check_exact=True
        )
    assert "ok" in pl.read_parquet(by_shards["leaderboard"])["status"]
    assert not nowhere.root.exists()
    assert strays(workspace) == set()

    # Pieces of a window that has changed since are not used.
    write_log(workspace.inbox / "late.jsonl", session("late", day="2026-06-02"))
    perform(workspace, ["land", "label"])
    steps.perform("estimate", workspace, run_id)
    assert load_run(workspace, run_id).counts["pieces_from_shards"] == 0


def test_a_small_step_is_not_split(home):
    home.settings.unlink()
    run_id = steps.begin(home)
    for name in ("land", "label"):
        assert steps.split(name, home, run_id) == []
        steps.perform(name, home, run_id)
    assert steps.split("estimate", home, run_id) == []


def test_sessions_that_get_no_label_are_not_handed_out_after_they_are_published(home, nowhere):
    for name in "abc":
        write_log(home.inbox / f"{name}.jsonl", session(name, turns=[{"agent_output": "Done."}]))
    run_id = steps.begin(home)
    fan_out("land", home, run_id, nowhere)
    assert len(steps.split("label", home, run_id)) == 3
    store_results(open_lake(home), date(2026, 6, 1), 90, {"leaderboard": pl.DataFrame({"n": [3]})})
    assert steps.split("label", home, run_id) == []


def test_a_user_who_is_forgotten_between_the_shards_and_the_step_stays_gone(home, nowhere):
    run_id = steps.begin(home)
    first, *rest = steps.split("land", home, run_id)
    steps.perform_shard(first, nowhere)
    forget(home, ["a", "b"])
    for ticket in rest:
        steps.perform_shard(ticket, nowhere)
    assert strays(home) == set()
    perform(home, ["land"])
    assert landed(home) == ["c"]


def test_the_step_does_the_work_of_a_lost_shard(home, nowhere):
    counts = fan_out("land", home, steps.begin(home), nowhere, lambda tickets: tickets[1:])
    assert (counts["land_shards_used"], counts["sessions"], landed(home)) == (2, 3, ["a", "b", "c"])


def test_a_shard_whose_parts_were_deleted_is_done_again(home, nowhere):
    run_id = steps.begin(home)
    for ticket in steps.split("land", home, run_id):
        steps.perform_shard(ticket, nowhere)
    next(home.lake.glob("events/*/*.parquet")).unlink()
    steps.perform("land", home, run_id)
    assert (load_run(home, run_id).counts["land_shards_used"], landed(home)) == (2, ["a", "b", "c"])
    assert strays(home) == set()


def test_shards_that_another_run_overtakes_add_nothing(home, nowhere):
    run_id = steps.begin(home)
    first, *rest = steps.split("land", home, run_id)
    steps.perform_shard(first, nowhere)
    perform(home, ["land"])
    for ticket in rest:
        steps.perform_shard(ticket, nowhere)
    steps.perform("land", home, run_id)
    assert (landed(home), strays(home)) == (["a", "b", "c"], set())


def test_a_step_that_fails_after_its_commit_keeps_the_parts_when_retried(home, nowhere, monkeypatch):
    def fail(_):
        raise OSError("The disk is full")

    run_id = steps.begin(home)
    with monkeypatch.context() as patch:
        patch.setattr(
            "netlift.steps.shards.mailbox.Mailbox.clear",
            lambda self: self.get("output-0", dict) and fail(self),
        )
        with pytest.raises(OSError, match="full"):
            fan_out("land", home, run_id, nowhere)
    steps.perform("land", home, run_id)
    assert (landed(home), strays(home)) == (["a", "b", "c"], set())


def test_a_shard_leaves_nothing_if_the_lake_changes_while_it_works(home, nowhere, monkeypatch):
    ticket, *_ = steps.split("land", home, steps.begin(home))
    write = Lake.write

    def overtaken(*arguments, **options):
        monkeypatch.setattr(Lake, "write", write)
        perform(home, ["land"])
        return write(*arguments, **options)

    monkeypatch.setattr(Lake, "write", overtaken)
    steps.perform_shard(ticket, nowhere)
    assert [path for path in strays(home) if path.suffix == ".parquet"] == []


def test_tasks_are_unreadable_without_the_key_and_refused_when_altered(home, nowhere, monkeypatch):
    ticket, *_ = steps.split("land", home, steps.begin(home))
    (task,) = home.lake.glob("work/*/land/task-0")
    assert b"a.jsonl" not in task.read_bytes()
    assert KEY.encode() not in task.read_bytes()
    task.write_bytes(task.read_bytes()[:-4] + bytes(4))
    with pytest.raises(NetliftError, match="damaged"):
        steps.perform_shard(ticket, nowhere)
    monkeypatch.delenv("NETLIFT_PSEUDONYM_KEY")
    with pytest.raises(NetliftError, match="NETLIFT_PSEUDONYM_KEY"):
        steps.perform_shard(ticket, nowhere)


def test_the_tasks_of_a_run_that_is_gone_are_cleared(home):
    gone = steps.begin(home)
    steps.split("land", home, gone)
    shutil.rmtree(home.build / "runs" / gone)
    kept = steps.begin(home)
    steps.split("land", home, kept)
    assert [folder.name for folder in home.lake.glob("work/*")] == [kept]


@given(st.lists(st.integers(0, 10**9), max_size=40), st.integers(1, 12))
def test_every_file_is_in_one_shard_of_about_its_share(sizes, count):
    files = [LogFile(Path(str(number)), size, 0, Source(path=".")) for number, size in enumerate(sizes)]
    shards = divide(files, count)
    assert [file for shard in shards for file in shard] == files
    assert len(shards) <= count
    for shard in shards:
        assert sum(file.size for file in shard) <= sum(sizes) / count + max(sizes) + 2**21

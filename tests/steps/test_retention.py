"""Expiry and compaction."""

from datetime import timedelta

import polars as pl
import pytest

from netlift import steps
from netlift.errors import GateError
from netlift.lake import Lake, compaction
from netlift.privacy.retention import read_horizon
from netlift.steps.runs.job import utc_now
from tests.landing.lakes import configure, lake_of, landed_ids, table
from tests.logs import built, perform, published, session, write_log
from tests.processes import netlift
from tests.stored import holders


def ago(days):
    return (utc_now() - timedelta(days)).date()


def test_expired_sessions_go_and_old_files_do_not_bring_them_back(workspace, tmp_path):
    revived = session("revived", day=ago(40))
    revived["turns"].append({"ts": f"{ago(2)}T09:00:00Z", "user_input": "Once more"})
    old = session("stale-1", "Feed the quokka", "Wrong", day=ago(32), user_id="ada")
    log = write_log(tmp_path / "a.jsonl", old, revived, session("recent", day=ago(29), user_id="bob"))
    outcomes = write_log(tmp_path / "outcomes.csv", "session_id,success", "stale-1,true", "recent,true")
    arms = write_log(tmp_path / "arms.csv", "user_id,arm", "ada,atlas", "bob,atlas", "yet-to-come,atlas")
    side_tables = [{"path": str(outcomes)}, {"path": str(arms)}]
    configure(workspace, side_tables=side_tables)
    perform(workspace, ["land", "label"], log)
    assert "lake" in holders(workspace, "quokka")

    for retention in ({"days": 30}, {"days": 300}, {}):
        configure(workspace, side_tables=side_tables, retention=retention, window=30)
        for path in (log, outcomes, arms):
            path.touch()
        perform(workspace, ["land", "label"], log)
        assert landed_ids(workspace) == ["recent", "revived"]
        assert built(workspace, "select session_id from landed.sessions order by 1") == [
            ("recent",),
            ("revived",),
        ]
        assert table(workspace, "side_rows").height == 3
        assert holders(workspace, "quokka", "stale-1") == set()


def test_an_expired_session_leaves_the_table_of_launches(workspace):
    configure(workspace, sources=[{"path": "inbox", "namespace": "team"}], retention={"days": 30}, window=30)
    recent = [session(f"s{n}", day=ago(1)) for n in range(2)]
    write_log(workspace.inbox / "a.jsonl", session("stale-1", day=ago(32)), *recent)
    write_log(workspace.launches, "session_id,arm", "stale-1,atlas", "s0,atlas")
    for _ in range(2):
        perform(workspace, ["land"])
        assert workspace.launches.read_text().split() == ["session_id,arm", "s0,atlas"]
        assert table(workspace, "side_rows")["session_id"].to_list() == ["team/s0"]


def test_a_short_retention_is_refused_and_an_unusual_expiry_waits_to_be_confirmed(workspace):
    sessions = [session(f"s{n}", day=ago(10)) for n in range(174)]
    write_log(workspace.inbox / "a.jsonl", *sessions, session("new", day=ago(1)))
    perform(workspace, ["land"])
    configure(workspace, retention={"days": 3})
    for command in (["run"], ["run", "--dry-run"], ["watch", "--once"]):
        result = netlift(*command, "--home", workspace.root)
        assert (result.returncode, "window of 90 days" in " ".join(result.stderr.split())) == (2, True)
    configure(workspace, retention={"days": 3}, window=3)
    assert "174 of 175 sessions" in netlift("run", "--dry-run", "--home", workspace.root).stdout
    with pytest.raises(GateError, match=r"174 of 175 sessions.*--confirm-expiry"):
        steps.run(workspace)
    assert (len(landed_ids(workspace)), read_horizon(lake_of(workspace))) == (175, None)


@pytest.mark.long
def test_expired_text_leaves_every_file_at_once_and_nothing_else_is_derived_again(workspace, tmp_path):
    old = [session(f"s{n}", "Feed the quokka", "No, the quokka is wrong", day=ago(40)) for n in range(3)]
    log = write_log(tmp_path / "a.jsonl", *old, session("new", "Fix it", "That is wrong", day=ago(1)))
    settings = {"sources": [{"path": str(log)}], "window": 30, "estimation": {"permutations": 0}}
    configure(workspace, **settings)
    steps.run(workspace)
    lake = lake_of(workspace)
    lake.commit([lake.write("notes", pl.DataFrame({"session_id": ["s1"], "note": ["quokka"]}))])
    write_log(workspace.private / "page.html", "quokka")
    assert holders(workspace, "quokka") == {"lake", "build", "warehouse.duckdb", "private"}
    configure(workspace, **settings, retention={"days": 30})

    def after_landing(step, done, total):
        if step == "label" and total is None:
            assert holders(workspace, "quokka") == set()
            assert published(workspace, "select session_id from sessions") == [("new",)]

    run = steps.run(workspace, progress=after_landing, confirm_expiry=True)
    assert (run.counts["sessions_expired"], run.counts["sessions_rebuilt"]) == (3, 3)
    assert holders(workspace, "quokka") == set()
    assert published(workspace, "select distinct session_id from signals") == [("new",)]
    log.touch()
    perform(workspace, ["land"])
    assert landed_ids(workspace) == ["new"]


def test_many_batches_leave_few_files_and_the_same_sessions(workspace, monkeypatch):
    monkeypatch.setattr(compaction, "_MAX_SMALL_PARTS", 2)
    monkeypatch.setattr(compaction, "_MAX_MANIFESTS", 3)
    for n in range(7):
        write_log(workspace.inbox / f"{n}.jsonl", session("long", f"Turn {n}", first_turn=n + 1))
        perform(workspace, ["land", "label"])
    steps.perform("land", workspace, steps.begin(workspace))
    assert all(len(lake_of(workspace).parts(name)) <= 2 for name in ("events", "fragments", "labels"))
    assert len(list(workspace.lake.glob("manifests/*"))) <= 3
    assert len(list(workspace.lake.rglob("*.parquet"))) == len(lake_of(workspace).parts())
    workspace.build_database.unlink()
    perform(workspace, ["land", "label"])
    said = built(workspace, "select text from landed.events where author = 'human' order by seq")
    assert said == [(f"Turn {n}",) for n in range(7)]


def test_a_checkpoint_keeps_the_commits_of_others_and_their_order(workspace):
    perform(workspace, ["land"], write_log(workspace.inbox / "a.jsonl", session("s")))
    stale, other = lake_of(workspace), lake_of(workspace)
    stale.parts()
    other.commit([other.write("files", table(workspace, "files"))])
    stale.checkpoint(0)
    assert Lake(stale.url).parts() == other.parts()

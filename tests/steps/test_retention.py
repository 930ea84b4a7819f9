"""Expiry and compaction."""

from datetime import timedelta

from netlift import steps
from netlift.lake import Lake, compaction
from netlift.steps.runs.job import utc_now
from tests.landing.lakes import configure, lake_of, landed_ids, table
from tests.logs import built, perform, session, write_log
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
        configure(workspace, side_tables=side_tables, retention=retention)
        for path in (log, outcomes, arms):
            path.touch()
        perform(workspace, ["land", "label"], log)
        assert landed_ids(workspace) == ["recent", "revived"]
        assert built(workspace, "select session_id from landed.sessions order by 1") == [
            ("recent",),
            ("revived",),
        ]
        assert table(workspace, "side_rows").height == 3
        assert "lake" not in holders(workspace, "quokka", "stale-1")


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

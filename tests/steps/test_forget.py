"""Erasing a user."""

from itertools import count

import polars as pl
import pytest

from netlift import steps
from netlift.errors import UsageError
from netlift.lake import Lake
from netlift.privacy.pseudonyms import peek_pseudonyms
from netlift.steps.forget import forget
from netlift.workspace import Workspace
from tests.landing.lakes import configure, lake_of, landed_ids, table
from tests.logs import perform, published, session, write_log
from tests.processes import netlift
from tests.stored import holders

HERS = session("hers-1", "Feed the quokka", "No, the quokka is wrong", user_id="ada")
HIS = session("his-1", "Fix the test", "Thanks, that works", user_id="bob")
UNSIGNED = session("hers-1", "Wake the quokka", first_turn=3)
COMMENTS = "select table_name, column_name, data_type, comment from duckdb_columns() where not internal"


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    logs = tmp_path_factory.mktemp("logs")
    write_log(logs / "both.jsonl", HERS, HIS)
    write_log(logs / "unsigned.jsonl", UNSIGNED)
    write_log(logs / "other.jsonl", session("his-2", user_id="bob"))
    side = tmp_path_factory.mktemp("side") / "arms.csv"
    side.write_text("user_id,arm\nada,atlas\nbob,atlas\n")
    workspace = Workspace(tmp_path_factory.mktemp("home"))
    configure(workspace, sources=[{"path": str(logs)}], side_tables=[{"path": str(side)}])
    steps.run(workspace)
    lake = lake_of(workspace)
    paid = table(workspace, "labels").with_columns(classifier=pl.lit("paid"))
    lake.commit([lake.write("labels", paid, tag="paid")])
    # What a killed landing leaves: a part that no manifest lists.
    lake.write("events", table(workspace, "events"))
    return workspace, logs, side


@pytest.fixture
def workspace(before, copy_of):
    return copy_of(before[0])


def traces(workspace):
    return holders(workspace, "quokka", "hers-1", peek_pseudonyms(workspace).of("user", "ada"))


def test_a_forgotten_user_is_in_no_file_and_the_sources_are_listed(before, workspace):
    _, logs, side = before
    assert traces(workspace) == {"lake", "build", "warehouse.duckdb"}
    kept = published(workspace, COMMENTS), published(workspace, "from leaderboard_history")
    result = netlift("forget", "--user", " ada", "--home", workspace.root)
    assert result.returncode == 0, result.stderr
    assert traces(workspace) == set()
    assert published(workspace, "select distinct session_id from session_metrics order by 1") == [
        ("his-1",),
        ("his-2",),
    ]
    assert (published(workspace, COMMENTS), published(workspace, "from leaderboard_history")) == kept
    listed = {line.strip() for line in result.stdout.splitlines() if line.startswith("  /")}
    assert listed == {str(logs / "both.jsonl"), str(logs / "unsigned.jsonl"), str(side)}
    assert "netlift backfill --from 2026-06-01 --to 2026-06-01" in result.stdout


def test_the_user_stays_gone_when_the_logs_are_read_again_and_the_list_follows_them(
    before, workspace, tmp_path
):
    forget(workspace, ["ada"])
    before[2].touch()
    again = write_log(tmp_path / "again.jsonl", UNSIGNED, HERS, session("hers-2", "A quokka", user_id="ada"))
    perform(workspace, ["land"], again)
    assert landed_ids(workspace) == ["his-1", "his-2"]
    assert traces(workspace) == set()
    assert str(again) in forget(workspace, ["ada"]).files
    perform(workspace, ["land"], write_log(again, HIS))
    assert str(again) not in forget(workspace, ["ada"]).files


def test_an_erasure_that_dies_at_any_commit_can_be_repeated(before, copy_of, monkeypatch):
    commit = Lake.commit
    for fatal in count():
        workspace, calls = copy_of(before[0]), count()

        def dying(*arguments, calls=calls, fatal=fatal):
            if next(calls) == fatal:
                raise KeyboardInterrupt
            commit(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(Lake, "commit", dying)
            try:
                forget(workspace, ["ada"])
                break
            except KeyboardInterrupt:
                pass
        assert len(forget(workspace, ["ada"]).files) == 3
        assert traces(workspace) == set()
    assert fatal >= 3


def test_another_id_erases_nothing_and_a_missing_workspace_is_refused(workspace, tmp_path):
    assert forget(workspace, ["Ada"]).sessions == 0
    assert len(landed_ids(workspace)) == 4
    with pytest.raises(UsageError, match="no workspace"):
        forget(Workspace(tmp_path / "mistyped"), ["ada"])

"""After an erasure, no byte of the workspace spells the id, and nobody else has lost anything."""

import subprocess
import sys
from contextlib import contextmanager

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netlift import Recorder, steps
from netlift.lake.tables import ERASURES
from netlift.privacy.leftovers import find_runs
from netlift.privacy.pseudonyms import peek_pseudonyms
from netlift.sdk.spool import Spool
from netlift.steps.forget import forget
from netlift.workspace import Workspace
from tests.landing.lakes import configure, lake_of, landed_ids, table
from tests.logs import perform, published, session, write_log
from tests.processes import netlift
from tests.stored import holders

ADA = "ada-4821"
WORDS = st.lists(st.sampled_from(["ada", "u7", "48210", "Zoë"]), min_size=1, max_size=4)
ANALYST = """
import duckdb, sys
database = duckdb.connect(sys.argv[1])
database.execute("create table notes as select evidence from signals; create view mine as from sessions")
database.execute("checkpoint; create table later as select evidence from signals")
print(flush=True)
input()
"""


@pytest.fixture(scope="module")
def before(build_once):
    def fill(workspace):
        logs = workspace.root.parent / "logs"
        hers = session("7f3a-hers", "Feed the quokka", "No, the quokka is wrong", user_id=ADA)
        write_log(logs / ADA / "7f3a-hers.jsonl", hers, "{oops")
        write_log(logs / f"{ADA}_phone.jsonl", session(f"{ADA}-2", "Fix it", "No, the quokka is wrong"))
        said = "Fix it", f"No, that is wrong, ask {ADA}"
        write_log(
            logs / "others.jsonl",
            session(f"review-of-{ADA}", *said, user_id="bob", features={"author": ADA, "size": 2}),
            session("ada-482-x", "Pet the wombat", "No, the wombat is wrong", user_id="ada-482"),
            session(f"skipped-{ADA}", user_id="bob"),
        )
        outcomes = write_log(logs.parent / f"{ADA}.csv", "session_id,success", f"review-of-{ADA},true")
        configure(
            workspace,
            sources=[{"path": str(logs)}],
            side_tables=[{"path": str(outcomes)}],
            exclude={"sessions": [f"skipped-{ADA}"]},
            estimation={"permutations": 0},
        )
        steps.run(workspace)
        # A table and a page that erasure has never heard of.
        lake, key = lake_of(workspace), peek_pseudonyms(workspace).of("user", ADA)
        rows = [("7f3a-hers", None, "quokka"), (None, key, "quokka"), ("ada-482-x", None, "wombat")]
        notes = pl.DataFrame(rows, ["session_id", "user_key", "note"], orient="row")
        lake.commit([lake.write("notes", notes)])
        write_log(workspace.private / "page.html", "quokka wombat")

    return build_once("leftovers", fill)


@pytest.fixture
def workspace(before, copy_of):
    return copy_of(before)


@contextmanager
def analyst(workspace):
    command = [sys.executable, "-c", ANALYST, workspace.warehouse]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"\n"
        yield
        process.communicate(b"\n")


def traces(workspace):
    return holders(workspace, ADA, "quokka", "7f3a-hers") - {"netlift.yaml"}


def contents(workspace):
    return {path: path.read_bytes() for path in workspace.root.rglob("*") if path.is_file()}


@pytest.mark.long
def test_the_id_leaves_every_file_while_an_analyst_holds_the_warehouse(workspace):
    assert traces(workspace) == {"lake", "build", "warehouse.duckdb", "private"}
    with analyst(workspace):
        counted = netlift("query", "select count(*) from sessions", "--csv", "--home", workspace.root)
        assert counted.stdout.split()[-1] == "4"
        assert netlift("report", "--home", workspace.root).returncode == 0
        result = netlift("forget", "--user", ADA, "--user", "nobody", "--home", workspace.root)
    assert result.returncode == 0, result.stderr
    assert "Sessions: 2." in result.stdout
    assert "nothing of 'nobody'" in result.stdout
    assert f"nothing of '{ADA}'" not in result.stdout
    assert traces(workspace) == set()
    assert table(workspace, "notes")["note"].to_list() == ["wombat"]
    joined = "select count(distinct session_id) from sessions join signals using (session_id)"
    assert published(workspace, joined) == [(2,)]


@pytest.mark.long
def test_the_id_stays_out_of_later_runs_and_a_renamed_session_stays_whole(before, workspace, tmp_path):
    forget(workspace, [ADA])
    more = session(f"review-of-{ADA}", "Thanks", first_turn=3)
    later = write_log(tmp_path / f"{ADA}.jsonl", more, session(f"{ADA}-3", "A quokka"), "{oops")
    (before.root.parent / f"{ADA}.csv").touch()
    steps.run(workspace, [before.root.parent / "logs", later])
    assert traces(workspace) == set()
    kept = """
        select human_turns, value from sessions join session_metrics using (session_id)
        where metric = 'task_success' order by 1
    """
    assert published(workspace, kept) == [(2, None), (3, 1)]
    assert forget(workspace, [], [f"review-of-{ADA}"]).sessions == 1
    assert published(workspace, "select session_id from sessions") == [("ada-482-x",)]


@pytest.mark.long
def test_an_erasure_of_format_1_is_completed_by_the_next_landing(workspace):
    lake, key = lake_of(workspace), peek_pseudonyms(workspace).of
    noted = pl.DataFrame([{"erased_key": key("erased", key("user", ADA))}], ERASURES)
    lake.commit([lake.write("erasures", noted)])
    perform(workspace, ["land"])
    assert holders(workspace, "quokka", "7f3a-hers", f"{ADA}_", f"{ADA}/", f"-{ADA}") == {"netlift.yaml"}
    assert len(landed_ids(workspace)) == 3


@pytest.mark.long
def test_a_dry_run_changes_no_byte_and_one_session_can_be_forgotten(workspace):
    untouched, command = contents(workspace), ["forget", "--session", "ada-482-x", "--home", workspace.root]
    result = netlift(*command, "--user", ADA, "--session", "absent", "--dry-run")
    for line in ("Would erase. Sessions: 3.", "nothing of 'absent'", "others.jsonl"):
        assert line in result.stdout
    assert contents(workspace) == untouched
    assert "Erased. Sessions: 1." in netlift(*command).stdout
    assert holders(workspace, "wombat", "ada-482-x") == set()
    assert published(workspace, "select count(*) from sessions") == [(3,)]
    assert "forgotten before" in netlift(*command).stdout


def test_a_workspace_that_a_recorder_makes_is_closed_to_others(tmp_path):
    home = tmp_path / "new"
    Spool(home).append(b"{}\n")
    assert [folder.stat().st_mode & 0o077 for folder in (home, home / "inbox")] == [0, 0]


def test_lines_that_a_recorder_left_in_the_inbox_go_too(tmp_path):
    workspace = Workspace(tmp_path)
    recorder = Recorder(workspace.root)
    for name, user, text in (("one", ADA, "Feed the quokka"), ("two", "bob", "Pet the wombat")):
        with recorder.session(name, user) as recorded:
            recorded.user(text)
    assert forget(workspace, [ADA]).sessions == 1
    assert traces(workspace) == set()
    perform(workspace, ["land"])
    assert (set(landed_ids(workspace)), holders(workspace, "wombat")) == ({"two"}, {"lake"})


@pytest.mark.parametrize("user", ["7", "atlas", "2026-06"])
def test_a_plain_id_never_costs_another_session(tmp_path, user):
    workspace = Workspace(tmp_path / "home")
    perform(workspace, ["land"], write_log(tmp_path / "a.jsonl", session("2026-06-01-atlas-7", "atlas 7")))
    forget(workspace, [user])
    assert table(workspace, "events").filter(author="human")["text"].to_list() == ["atlas 7"]
    assert table(workspace, "fragments")["model"].to_list() == ["atlas"]


@given(WORDS.map("-".join), st.sampled_from("-_.@ "))
def test_an_id_is_found_between_signs_and_not_inside_a_longer_word(name, sign):
    assert list(find_runs(f"X{sign}{name}{sign}Y", name.__eq__)) == [(2, 2 + len(name))]
    assert list(find_runs(f"X{name}0{sign}Y", name.__eq__)) == []

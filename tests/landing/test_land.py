import polars as pl
import pytest

from netlift import readers
from netlift.errors import NetliftError
from netlift.lake import Lake
from netlift.landing import land, plausibility
from netlift.landing.ledger import read_files, read_rejects
from netlift.steps.forget import forget
from tests.landing.agent_logs import claude_code
from tests.landing.lakes import configure, lake_of, landed_ids, table
from tests.logs import built, perform, session, write_log


def test_landing_the_same_file_again_changes_nothing(workspace, tmp_path):
    log = write_log(tmp_path / "a.jsonl", session("s1"), session("s2"))
    perform(workspace, ["land"], log)
    before = {path: path.read_bytes() for path in workspace.lake.rglob("*") if path.is_file()}
    perform(workspace, ["land"], log)
    assert {path: path.read_bytes() for path in workspace.lake.rglob("*") if path.is_file()} == before


def test_a_copy_under_another_name_is_counted_as_duplicate_and_not_stored(workspace, tmp_path):
    perform(workspace, ["land"], write_log(tmp_path / "a.jsonl", session("s1")))
    perform(workspace, ["land"], write_log(tmp_path / "b.jsonl", session("s1"), session("s2")))
    assert read_files(lake_of(workspace)).select("sessions", "duplicates").rows() == [(1, 0), (2, 1)]
    assert table(workspace, "fragments")["session_id"].to_list() == ["s1", "s2"]


def test_a_bad_record_is_rejected_with_its_line_until_the_file_is_mended(workspace, tmp_path):
    log = write_log(tmp_path / "a.jsonl", session("s1"), '{"session_id": oops}', session("s3"))
    perform(workspace, ["land"], log)
    ((file, line),) = read_rejects(lake_of(workspace)).select("file", "line").rows()
    assert (file.rpartition("/")[2], line) == ("a.jsonl", 2)
    assert table(workspace, "fragments").height == 2
    perform(workspace, ["land"], write_log(log, session("s1"), session("s2"), session("s3")))
    assert read_rejects(lake_of(workspace)).is_empty()
    assert table(workspace, "fragments").height == 3


def test_a_future_date_is_rejected_and_a_session_without_consent_is_not_landed(workspace, tmp_path):
    records = session("s1"), session("s2", day="2099-01-01"), session("s3", consent=False)
    perform(workspace, ["land"], write_log(tmp_path / "a.jsonl", *records))
    assert table(workspace, "fragments")["session_id"].to_list() == ["s1"]
    assert read_rejects(lake_of(workspace)).select("line", "reason").rows() == [
        (2, "the session has a date in the future")
    ]


def test_a_user_keeps_one_pseudonym_that_differs_by_key(workspace, tmp_path, monkeypatch):
    log = write_log(tmp_path / "a.jsonl", *(session(f"s{n}", user_id=f"user-{n % 2}") for n in range(4)))
    perform(workspace, ["land"], log)
    keys = table(workspace, "fragments")["user_key"].to_list()
    assert keys[:2] == keys[2:]
    assert len({*keys, "user-0", "user-1"}) == 4
    monkeypatch.setenv("NETLIFT_PSEUDONYM_KEY", "another key")
    with pytest.raises(NetliftError, match="not the one that this lake was written with"):
        perform(workspace, ["land"], log)


def test_long_text_keeps_its_head_tail_and_length(workspace, tmp_path):
    text = "first words " + "filler " * 5000 + "last words"
    perform(workspace, ["land"], write_log(tmp_path / "a.jsonl", session("s1", text)))
    (row,) = table(workspace, "events").filter(pl.col("author") == "human").iter_rows(named=True)
    assert row["text_length"] == len(text)
    assert len(row["text"]) < 4100
    assert row["text"].startswith("first words")
    assert row["text"].endswith("last words")


def said(workspace):
    return sorted(table(workspace, "events").filter(pl.col("author") == "human")["text"])


def test_a_new_pattern_replaces_the_old_reading_even_of_a_file_that_grew(workspace, tmp_path):
    log = write_log(tmp_path / "a.jsonl", session("ACME-1", "about ACME-12"))
    perform(workspace, ["land"], log)
    configure(workspace, privacy={"patterns": [r"ACME-\d+"]})
    write_log(log, session("ACME-1", "about ACME-12"), session("s2", "more"))
    perform(workspace, ["land"], log)
    assert said(workspace) == ["about [REDACTED]", "more"]
    stored = [pl.read_parquet(path).write_json() for path in workspace.lake.rglob("*.parquet")]
    assert "ACME" not in "".join(stored)


def test_history_stays_when_a_file_is_rewritten_emptied_read_again_and_deleted(workspace, monkeypatch):
    log = write_log(workspace.inbox / "a.jsonl", session("s1"))
    perform(workspace, ["land"])
    write_log(log, session("s2"))
    perform(workspace, ["land"])
    write_log(log)
    perform(workspace, ["land"])
    monkeypatch.setattr(readers, "VERSION", -1)
    perform(workspace, ["land"])
    log.unlink()
    perform(workspace, ["land"])
    assert landed_ids(workspace) == ["s1", "s2"]
    assert read_files(lake_of(workspace)).select("status", "in_last_run").rows() == [("empty", False)]


def test_a_new_reading_replaces_earlier_drafts_but_not_turns_that_the_file_has_lost(workspace):
    log = workspace.inbox / "a.jsonl"
    for records in (
        [session("s1", "ACME one"), session("s2", "first")],
        [session("s1", "ACME one", "two"), session("s2", "second", first_turn=2)],
    ):
        write_log(log, *records)
        perform(workspace, ["land"])
    configure(workspace, privacy={"patterns": ["ACME"]})
    perform(workspace, ["land"])
    assert said(workspace) == ["[REDACTED] one", "first", "second", "two"]


def test_a_copy_in_another_file_survives_the_first_files_new_reading(workspace, tmp_path):
    first, second = (write_log(tmp_path / name / "a.jsonl", session("s1")) for name in "ab")
    perform(workspace, ["land"], first, second)
    configure(workspace, sources=[{"path": str(first.parent), "name": "renamed"}])
    perform(workspace, ["land"], first)
    assert sorted(table(workspace, "fragments")["source"]) == ["default", "renamed"]
    perform(workspace, ["land"], write_log(second, session("s1"), session("s2")))
    assert sorted(table(workspace, "fragments")["source"]) == ["default", "default", "renamed"]


@pytest.mark.parametrize("found_before", [False, True])
def test_a_new_reading_replaces_the_old_one_of_a_file_that_moved(workspace, tmp_path, found_before):
    old = write_log(tmp_path / "old/a.jsonl", session("ACME-1", "about ACME-12"))
    gone = write_log(tmp_path / "gone/a.jsonl", session("ACME-2", "about ACME-34"))
    perform(workspace, ["land"], old, gone)
    gone.unlink()
    moved = old.parent.rename(tmp_path / "new")
    if found_before:
        perform(workspace, ["land"], moved)
    configure(workspace, privacy={"patterns": [r"ACME-\d+"]})
    write_log(workspace.dbt_copy / "data/build.duckdb", "ACME-12")
    for _ in range(2):
        perform(workspace, ["land"], moved)
        assert said(workspace) == ["about ACME-34", "about [REDACTED]"]
    assert not workspace.dbt_copy.exists()


@pytest.mark.parametrize("change", [{}, {"privacy": {"patterns": [r"ACME-\d+"]}}])
def test_a_file_that_moved_and_grew_keeps_only_its_new_reading(workspace, tmp_path, change):
    old = write_log(tmp_path / "old/a.jsonl", *claude_code("ACME-1", "/app", "one"), "junk")
    other = write_log(tmp_path / "other/a.jsonl", *claude_code("ACME-1", "/app", "lost", agentId="a1"))
    perform(workspace, ["land"], old, other)
    moved = old.parent.rename(tmp_path / "new") / "a.jsonl"
    added = write_log(tmp_path / "added", *claude_code("ACME-1", "/app", "one", "two")[2:])
    moved.write_text(moved.read_text() + added.read_text())
    configure(workspace, **change)
    for _ in range(2):
        perform(workspace, ["land"], moved)
        assert sorted(table(workspace, "events")["text"]) == [*["Done."] * 3, "lost", "one", "two"]


@pytest.mark.parametrize(
    ("folder", "change"),
    [
        ("logs", {}),
        ("moved", {}),
        ("logs", {"privacy": {"patterns": [r"ACME-\d+"]}}),
        ("logs", {"sources": [{"path": "logs", "name": "default", "namespace": "eu"}]}),
    ],
)
def test_a_stored_session_stays_when_the_readers_reject_it_and_accept_others(
    workspace, monkeypatch, folder, change
):
    records = session("ACME-1", "accepted"), "junk", session("ACME-2", "dear", day="2026-06-02", cost_usd=9)
    log = write_log(workspace.root / "logs/a.jsonl", *records)
    perform(workspace, ["land"], log)
    log = log.parent.rename(workspace.root / folder) / "a.jsonl"
    write_log(log, *records, session("ACME-3", "new", day="2026-06-03"))
    configure(workspace, **change)
    for version, most in enumerate([5, 5, 10]):
        monkeypatch.setattr(readers, "VERSION", -version)
        monkeypatch.setattr(plausibility, "_MAX_AMOUNT", most)
        perform(workspace, ["land"], log)
        assert read_rejects(lake_of(workspace))["line"].to_list().count(3) == (most < 9)
        assert said(workspace) == ["accepted", "dear", "new"]


def test_a_stored_record_stays_when_the_readers_reject_it_amid_its_session(workspace, monkeypatch):
    turns = enumerate(["a", "b", "c"], 1)
    records = [session("s1", text, first_turn=turn, cost_usd=9 if turn == 2 else 1) for turn, text in turns]
    write_log(workspace.inbox / "a.jsonl", *records)
    perform(workspace, ["land"])
    monkeypatch.setattr(readers, "VERSION", -1)
    monkeypatch.setattr(plausibility, "_MAX_AMOUNT", 5)
    perform(workspace, ["land"])
    assert read_rejects(lake_of(workspace))["line"].to_list() == [2]
    assert said(workspace) == ["a", "b", "c"]


@pytest.mark.parametrize("claimed_as", [None, "netlift"])
def test_sessions_stay_while_the_readers_find_none_in_their_file(workspace, monkeypatch, claimed_as):
    def read_nothing(stream, name, source, account, folder):
        account.source_format = claimed_as
        return []

    write_log(workspace.inbox / "a.jsonl", session("ACME-1", "about ACME-12"))
    moving = write_log(workspace.inbox / "old/b.jsonl", session("s2", "moved"))
    refusing = write_log(workspace.inbox / "c.jsonl", session("s3", "private"))
    perform(workspace, ["land"])
    moving.parent.rename(workspace.inbox / "new")
    with monkeypatch.context() as patch:
        patch.setattr(readers, "read", read_nothing)
        patch.setattr(readers, "VERSION", -1)
        perform(workspace, ["land"])
    assert said(workspace) == ["about ACME-12", "moved", "private"]
    write_log(refusing, session("s3", "private"), {"session_id": "s3", "consent": False})
    configure(workspace, privacy={"patterns": [r"ACME-\d+"]})
    perform(workspace, ["land"])
    assert said(workspace) == ["about [REDACTED]", "moved"]
    configure(workspace, privacy={"require_consent": True})
    perform(workspace, ["land"])
    assert landed_ids(workspace) == []


def test_private_copies_go_once_when_text_is_no_longer_kept(workspace, tmp_path):
    log = write_log(tmp_path / "a.jsonl", session("s1"))
    perform(workspace, ["land"], log)
    page = write_log(workspace.private / "page.html", "Fix the date test")
    perform(workspace, ["land"], log)
    assert page.exists()
    configure(workspace, privacy={"keep_text": False})
    perform(workspace, ["land"], log)
    assert not page.exists()


def test_a_forgotten_list_of_turns_does_not_return_under_a_suffix(workspace, tmp_path):
    def write(folder, text):
        write_log(tmp_path / "logs" / folder / "chat.json", [{"user_input": text, "agent_output": "Done."}])
        perform(workspace, ["land"], tmp_path / "logs")

    write("a", "Feed the quokka")
    assert forget(workspace, [], ["chat"]).sessions == 1
    write("b", "Pet the wombat")
    assert "quokka" not in table(workspace, "events").write_json()


@pytest.mark.parametrize("order", [1, -1])
def test_one_refusal_of_consent_removes_every_copy_in_either_order(workspace, tmp_path, order):
    logs = [
        write_log(tmp_path / "a.jsonl", session("private", "mine", "that is wrong"), session("s2", "kept")),
        write_log(tmp_path / "b.jsonl", session("private", "more", first_turn=3, consent=False)),
    ]
    for log in logs[::order]:
        perform(workspace, ["land", "label"], log)
    stored = "".join(pl.read_parquet(path).write_json() for path in workspace.lake.rglob("*.parquet"))
    assert "private" not in stored
    assert "mine" not in stored
    assert built(workspace, "select distinct session_id from landed.events") == [("s2",)]


def test_required_consent_takes_back_what_was_landed_without_it(workspace):
    write_log(workspace.inbox / "a.jsonl", session("s1"), session("s2", consent=True))
    perform(workspace, ["land"])
    configure(workspace, privacy={"require_consent": True})
    perform(workspace, ["land"])
    assert landed_ids(workspace) == ["s2"]
    assert read_files(lake_of(workspace))["without_consent"].to_list() == [1]


def test_a_users_id_goes_from_their_text_unless_it_is_an_ordinary_word(workspace):
    records = (
        session("s1", "I am jo_1984, not jo_19845", user_id="jo_1984"),
        session("s2", "a test", user_id="test"),
    )
    write_log(workspace.inbox / "a.jsonl", *records)
    perform(workspace, ["land"])
    assert said(workspace) == ["I am [USER], not jo_19845", "a test"]


def test_a_shard_sees_earlier_commits_but_not_the_object_that_commits(workspace, monkeypatch):
    """A worker's task is pickled by another thread, which fails if a commit changes it meanwhile."""
    handed, committing = [], []
    land_shard, commit = land.land_shard, Lake.commit
    monkeypatch.setattr(land, "_workers", lambda: 1)
    monkeypatch.setattr(land, "plan", lambda landing, files: [[file] for file in files])
    monkeypatch.setattr(land, "land_shard", lambda *task: handed.append(task[0].lake) or land_shard(*task))
    monkeypatch.setattr(Lake, "commit", lambda lake, *parts: committing.append(lake) or commit(lake, *parts))
    for name in "abc":
        write_log(workspace.inbox / f"{name}.jsonl", session(name), session("copied"))
    perform(workspace, ["land"])
    assert len(handed) == 3
    assert set(handed).isdisjoint(committing)
    assert landed_ids(workspace) == ["a", "b", "c", "copied"]


def test_an_excluded_id_that_no_session_has_is_named(workspace, caplog):
    configure(workspace, exclude={"sessions": ["s1", "renamed", "private"]})
    write_log(workspace.inbox / "a.jsonl", session("s1"), session("s2"), session("private", consent=False))
    perform(workspace, ["land"])
    assert "ids that no session has: renamed." in caplog.text

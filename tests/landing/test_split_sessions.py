"""A person that one part of a session shows goes from its other parts, wherever and whenever they land."""

import polars as pl
import pytest

from netlift.landing import land, split_sessions, writer
from netlift.privacy.hashed_people import HashedPeople
from netlift.privacy.people import replace_known
from netlift.privacy.pseudonyms import Pseudonyms
from netlift.sdk import Recorder
from tests.landing.agent_logs import claude_code
from tests.landing.lakes import lake_of, table
from tests.landing.test_land import said
from tests.logs import built, perform, session, write_log
from tests.readers.test_codex import PARENT, meta, prompt, rollout

AUTHOR = "Author: Pavel Novak <pn@acme.test>"


def stored(workspace):
    return "".join(pl.read_parquet(path).write_json() for path in workspace.lake.rglob("*.parquet")).lower()


@pytest.mark.parametrize(
    ("known", "text"),
    [
        (
            ("name", "Pavel Novak"),
            r"Ask NOVAK, pavel-novak a\nNovak x%2Fpavel Pavels-MacBook Novakian",
        ),
        (("name", "Pavel Novak"), "github.com/PavelNovak/shop"),
        (("name", "Will Page"), "Will Page will turn the page. Page, Will"),
        (("name", "Siobhán O'Brien"), "ask o'brien, not Brien"),
        (("name", "Nguyễn Thảo"), "cc Nguyễn"),
        (("account", "王小明"), "请问王小明在吗"),
        (("account", "mark"), "pytest.mark on github.com/mark/shop"),
        (("account", "jo.van.dam"), "jo_van_dam drives a van"),
        (("id", "auth0|Jo_1984"), "auth0|Jo_1984, not auth0|jo_1984"),
        (("cloud", "210987654321"), "s3://logs-210987654321"),
    ],
)
def test_a_hashed_person_is_replaced_just_as_one_in_clear(known, text):
    hashed = HashedPeople(Pseudonyms(b"key"))
    listed, safe = hashed.hash([known]), replace_known(frozenset([known]), text)
    assert replace_known(hashed.find(listed, text), text) == safe != text
    assert set(listed.replace(f"{known[0]}:", "")) <= set("0123456789abcdef \n.'|_")
    assert not HashedPeople(Pseudonyms(b"other")).find(listed, text)


def test_the_recorders_files_share_a_name_with_earlier_and_later_runs(workspace):
    records = (
        session("s1", "Ask Novak", features={"branch": "novak/fix"}),
        session("s1", AUTHOR, first_turn=2, user_id="jo_1984"),
    )
    write_log(workspace.inbox / "other.jsonl", session("s2", "Novak's theorem"))
    for record in records:
        log = write_log(workspace.inbox / f"{record.get('first_turn')}.jsonl", record)
        perform(workspace, ["land", "label"])
        log.unlink()
    assert built(workspace, "select text from landed.events where text like 'Ask%'") == [("Ask [USER]",)]
    with Recorder(workspace.root) as recorder:
        recorder.session("s1").user("Thank Pavel and jo_1984")
    perform(workspace, ["land"])
    assert {"Ask [USER]", "Novak's theorem", "Thank [USER] and [USER]"} < set(said(workspace))
    assert (stored(workspace).count("novak"), stored(workspace).count("pavel")) == (1, 0)
    parts = lake_of(workspace).parts("fragments")
    perform(workspace, ["land"])
    assert lake_of(workspace).parts("fragments") == parts


def test_a_sub_agent_of_a_sub_agent_shares_a_name_from_another_shard(workspace, monkeypatch):
    monkeypatch.setattr(land, "_workers", lambda: 1)
    monkeypatch.setattr(land, "plan", lambda landing, files: [[file] for file in files])
    threads = {PARENT: (None, "Ask Novak"), "child": (PARENT, "Find Pavel"), "grandchild": ("child", AUTHOR)}
    for thread, (parent, text) in threads.items():
        source = {"subagent": {"thread_spawn": {"parent_thread_id": parent}}} if parent else "cli"
        write_log(workspace.inbox / f"{thread}.jsonl", *rollout(meta(thread, source), *prompt(text)))
    perform(workspace, ["land"])
    assert set(table(workspace, "fragments")["session_id"]) == {PARENT, "child"}
    assert {"Ask [USER]", "Find [USER]"} < set(table(workspace, "events")["text"])


def test_a_landing_that_was_killed_before_the_names_were_shared_is_completed(workspace, monkeypatch):
    monkeypatch.setattr(writer, "_BATCH_BYTES", 1)
    main = write_log(workspace.inbox / "s1.jsonl", *claude_code("s1", "/app", "Ask Novak"))
    helper = claude_code("s1", "/app", ("git log", AUTHOR), agentId="a1", isSidechain=True)
    write_log(workspace.inbox / "s1/subagents/agent-a1.jsonl", *helper)
    with monkeypatch.context() as patch:
        patch.setattr(split_sessions, "replace_events", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            perform(workspace, ["land"])
    perform(workspace, ["land"])
    assert said(workspace) == ["Ask [USER]"]
    write_log(main, *claude_code("s1", "/app", "Ask Novak", "Thank Novak"))
    perform(workspace, ["land"])
    assert said(workspace) == ["Ask [USER]", "Thank [USER]"]
    assert "novak" not in stored(workspace)

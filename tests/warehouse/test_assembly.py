from datetime import date, datetime

import duckdb
from msgspec.structs import replace

from netlift import readers
from netlift.assembly import merge
from netlift.assembly.preview import preview
from netlift.config.sources import Source
from netlift.landing.discovery import discover
from netlift.privacy.pseudonyms import Pseudonyms
from netlift.privacy.redaction import Redactor
from netlift.warehouse import build
from netlift.workspace import Workspace
from tests.landing.lakes import configure, lake_of, landed_ids
from tests.logs import built, perform, session, write_log

SAID = "select session_id, turn, text from landed.events where author = 'human' order by session_id, seq"


def assemble(workspace, *files):
    for file in files:
        perform(workspace, ["land", "label"], file)


def test_copies_merge_by_turn_and_the_later_update_wins_in_either_order(tmp_path):
    old = session(
        "s", "a long first request", "a long second one", updated_at="2026-06-01T10:00:00Z", success=False
    )
    new = session("s", "short", updated_at="2026-06-01T11:00:00Z", success=True)
    more = session("s", "third", first_turn=3)
    files = [write_log(tmp_path / f"{n}.jsonl", record) for n, record in enumerate([old, new, more])]
    for name, order in (("forward", files), ("backward", files[::-1])):
        workspace = Workspace(tmp_path / name)
        assemble(workspace, *order)
        assert built(workspace, SAID) == [("s", 1, "short"), ("s", 2, "a long second one"), ("s", 3, "third")]
        assert built(workspace, "select success from landed.sessions") == [(True,)]


def test_without_update_times_the_fuller_copy_wins(workspace, tmp_path):
    assemble(workspace, write_log(tmp_path / "a.jsonl", session("s", "fix"), session("s", "fix the parser")))
    assert built(workspace, SAID) == [("s", 1, "fix the parser")]


def test_namespaces_keep_equal_ids_apart(workspace, tmp_path):
    records = session("1", "x", namespace="a"), session("1", "y", namespace="b")
    assemble(workspace, write_log(tmp_path / "a.jsonl", *records))
    assert built(workspace, SAID) == [("a/1", 1, "x"), ("b/1", 1, "y")]


def claude_line(session_id, number, role, text):
    message = {"role": role, "content": [{"type": "text", "text": text}], "id": "same", "model": "atlas"}
    return {
        "type": role,
        "sessionId": session_id,
        "uuid": f"00000000-0000-4000-a000-00000000000{number}",
        "timestamp": f"2026-06-0{number}T09:00:00Z",
        "message": message,
    }


def test_history_copied_into_a_resumed_session_counts_once_whichever_file_arrives_first(tmp_path):
    history = [(1, "user", "begin"), (2, "assistant", "begun")]
    later = [(3, "user", "go on"), (4, "assistant", "gone on")]
    first = write_log(tmp_path / "z.jsonl", *(claude_line("z", *line) for line in history))
    resumed = write_log(tmp_path / "a.jsonl", *(claude_line("a", *line) for line in history + later))
    for name, order in (("forward", [first, resumed]), ("backward", [resumed, first])):
        workspace = Workspace(tmp_path / name)
        assemble(workspace, *order)
        assert built(workspace, SAID) == [("a", 1, "go on"), ("z", 1, "begin")]
        assert built(workspace, "select count(*) from landed.events where author = 'agent'") == [(2,)]
        assert built(workspace, "select started_at::date from landed.sessions order by session_id") == [
            (date(2026, 6, 3),),
            (date(2026, 6, 1),),
        ]


def test_only_follow_up_messages_are_labelled(workspace, tmp_path):
    record = session("s", "This is wrong, find out why", "That's wrong, it still fails")
    assemble(workspace, write_log(tmp_path / "a.jsonl", record))
    query = (
        "select turn, labels[-1].label from landed.labels inner join landed.events using (session_id, seq)"
    )
    assert built(workspace, f"{query} order by turn") == [(1, None), (2, "correction")]


def test_exclusions_apply_to_what_is_landed_and_can_be_taken_back(workspace, tmp_path):
    write_log(
        tmp_path / "good/a.jsonl", session("kept"), session("named"), session("dated", day="2026-05-03")
    )
    write_log(tmp_path / "good/old/b.jsonl", session("filed"), session("kept"))
    write_log(tmp_path / "bad/a.jsonl", session("sourced"))
    sources = [{"path": str(tmp_path / name), "name": name} for name in ("good", "bad")]
    exclude = {"sources": "bad", "sessions": "named", "dates": "2026-05-01..2026-05-03", "files": "old"}
    everything = ["dated", "filed", "kept", "named", "sourced"]
    for listed, expected in (({}, everything), (exclude, ["kept"]), ({}, everything)):
        configure(workspace, sources=sources, exclude=listed)
        perform(workspace, ["land", "label"])
        assert built(workspace, "select list(session_id order by session_id) from landed.sessions") == [
            (expected,)
        ]


def test_absorbed_parts_join_their_session_through_a_chain_and_share_its_refusal(workspace, monkeypatch):
    # The native format cannot say what a session absorbs, so its `tools` stand in.
    read = readers.read
    monkeypatch.setattr(readers, "read", lambda *given: (replace(s, absorbs=s.tools) for s in read(*given)))
    records = [
        session("grandchild", "three", first_turn=3),
        session("child", "two", first_turn=2, tools=["grandchild"]),
        session("root", "one", tools=["child"]),
        session("x", "circle", tools=["y"]),
        session("y", "circle", tools=["x"]),
    ]
    logs = [write_log(workspace.inbox / f"{n}.jsonl", record) for n, record in enumerate(records)]
    assemble(workspace, logs[0], workspace.inbox)
    circle = [("x", 1, "circle"), ("y", 1, "circle")]
    assert built(workspace, SAID) == [("root", 1, "one"), ("root", 2, "two"), ("root", 3, "three"), *circle]
    shown = preview(
        discover(Source(path="."), workspace.inbox), Redactor(Pseudonyms(b"")), require_consent=False
    )
    assert [(each.session_id, each.human_turns) for each in shown.sessions] == [
        ("root", 3),
        ("x", 1),
        ("y", 1),
    ]
    assemble(workspace, write_log(workspace.inbox / "no.jsonl", session("root", consent=False)))
    assert landed_ids(workspace) == ["x", "y"]


def test_sessions_merged_in_batches_equal_those_merged_at_once(tmp_path, monkeypatch):
    records = [
        session("a", "one"),
        session("b", "two"),
        session("a", "three", first_turn=2),
        session("c", "four"),
    ]
    workspace = Workspace(tmp_path / "home")
    for number, record in enumerate(records):
        perform(workspace, ["land"], write_log(tmp_path / f"{number}.jsonl", record))

    def merged():
        with duckdb.connect() as database:
            merge.open_fragments(database, lake_of(workspace))
            merge.find_work(database, datetime.max, None)  # noqa: DTZ901
            merge.assemble(database, lake_of(workspace))
            queries = (SAID, "from landed.events order by all", "from landed.sessions order by all")
            return [database.execute(query).fetchall() for query in queries]

    at_once = merged()
    monkeypatch.setattr(merge, "_BATCH_EVENTS", 1)
    assert merged() == at_once
    assert at_once[0] == [("a", 1, "one"), ("a", 2, "three"), ("b", 1, "two"), ("c", 1, "four")]


def test_the_build_database_does_not_spend_time_compressing_text(workspace):
    workspace.create()
    with build.connect(workspace) as database:
        database.execute("create table texts as select 'line ' || range from range(5000); checkpoint")
        methods = database.execute("select distinct compression from pragma_storage_info('texts')").fetchall()
    assert set(methods) <= {("Uncompressed",), ("Constant",)}

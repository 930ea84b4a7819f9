"""What a source declares, and readers that a package adds."""

import io
import sys

import pytest

from netlift.config.sources import Source
from netlift.errors import NetliftError
from netlift.readers import plugins, read
from netlift.readers.decoding import source_fields
from netlift.records import Account
from tests.logs import built, perform, session, write_log
from tests.readers import test_otlp as otlp
from tests.readers.reading import Pipe, lines, only_session, read_bytes, said_by

FIELDS = {
    "session": "meta.ids.0",
    "model": "meta.llm",
    "user": "Account ID",
    "task_id": "case",
    "outcome": "grade",
    "time": "at",
}
OWN = {
    "meta": {"ids": [12], "llm": "atlas"},
    "account_id": 7,
    "case": "k",
    "grade": "Passed",
    "at": 1780000000,
}


@pytest.mark.parametrize(
    ("body", "more"),
    [
        ({"turns": [{"user_input": "Hi"}]}, {}),
        ({"user_input": "Hi"}, {}),
        ({"messages": [{"role": "user", "content": "Hi"}]}, {}),
        ({"log": {"said": '[{"role": "user", "content": "Hi"}]'}}, {"messages": "log.said"}),
        ({"role": "user", "content": "Hi"}, {}),
    ],
)
def test_a_source_names_its_own_fields(body, more):
    found = only_session(OWN | body, fields=FIELDS | more)
    assert (found.session_id, found.model, found.user_id, found.task_id) == ("12", "atlas", "7", "k")
    assert (found.success, found.started_at, found.events[0].text) == (True, 1780000000 * 10**6, "Hi")


def test_a_native_benchmark_without_ids_gets_them_from_model_task_and_trial():
    record = {"case": "k", "run": 2, "turns": []}
    assert (
        only_session(record, model="atlas", fields={"task_id": "case", "trial": "run"}).session_id
        == "atlas/k/2"
    )


@pytest.mark.parametrize(
    ("value", "expected"),
    [(1.0, True), ("TRUE", True), (0.9, False), ("fail", False), (" ", None), (None, None)],
)
def test_only_a_full_reward_is_a_success(value, expected):
    assert source_fields.outcome(value, "grade") is expected


def test_an_outcome_on_another_scale_is_refused_by_name():
    sessions, account = read_bytes(lines(session("s", stars=4)), fields={"outcome": "stars"})
    assert (sessions, account.rejects[0].reason.split()[0]) == ([], "stars")


def test_constants_stand_for_every_session():
    settings = {"namespace": "lab", "model": "boreal", "task_type": "chat", "components": {"prompt": 3}}
    found = only_session(session("s", components={"harness": "v1"}), user_role="simulated", **settings)
    assert (found.namespace, found.model, found.task_type) == ("lab", "boreal", "chat")
    assert found.components == {"harness": "v1", "prompt": "3"}
    assert (said_by(found, "human"), found.shows_feedback) == ([], False)


def test_a_missing_outcome_can_mean_failure_but_never_hides_a_recorded_one(workspace, tmp_path):
    logs = tmp_path / "logs"
    write_log(logs / "a.jsonl", session("won", "a long first turn"), session("lost"))
    write_log(logs / "b.jsonl", session("won", "x", first_turn=2, won=1))
    write_log(logs / "c.jsonl", otlp.export(*otlp.genai()))
    write_log(logs / "d.jsonl", otlp.export(otlp.span(9, otlp.NAMED | {"won": 1})))
    workspace.settings.parent.mkdir(exist_ok=True)
    workspace.settings.write_text(
        f"sources: [{{path: {logs}, missing_outcome: failure, fields: {{outcome: won}}}}]"
    )
    perform(workspace, ["land", "label"])
    outcomes = built(workspace, "select session_id, success from landed.sessions")
    assert dict(outcomes) == {"won": True, "lost": False, "talk": True}


PLUGIN = """
from netlift.readers import Format
from netlift.records import Session

def read(log):
    for line, row in log.records(dict):
        yield Session(session_id=row["chat"].lower(), source_format="chats", line=line)

FORMAT = Format("chats", lambda keys: "chat" in keys, read)
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(code):
        info = tmp_path / "chat_reader-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: chat-reader\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text("[netlift.readers]\nchats = chat_reader:FORMAT\n")
        (tmp_path / "chat_reader.py").write_text(code)
        monkeypatch.syspath_prepend(tmp_path)
        plugins.installed.cache_clear()

    yield install
    plugins.installed.cache_clear()
    sys.modules.pop("chat_reader", None)


def test_a_package_adds_a_reader_and_sources_apply_to_it(install):
    install(PLUGIN)
    assert plugins.versions() == ["chats=1.0"]
    found = only_session({"chat": "A"}, model="atlas")
    assert (found.session_id, found.source_format, found.model) == ("a", "chats", "atlas")


@pytest.mark.parametrize("code", ["import no_such_module", "FORMAT = 3", "def ("])
def test_a_broken_plugin_gets_one_line_with_its_package(install, code):
    install(code)
    with pytest.raises(NetliftError, match=r"\Athe reader 'chats' .* uninstall the package chat-reader\.\Z"):
        read_bytes(lines(session("s")))


def test_a_plugin_that_fails_on_a_record_keeps_what_it_read(install):
    install(PLUGIN)
    sessions, account = read_bytes(lines({"chat": "A"}, {"chat": 7}))
    assert (len(sessions), "AttributeError" in account.rejects[0].reason) == (1, True)


def test_a_failing_disk_is_not_blamed_on_a_plugin(install):
    class Failing(Pipe):
        def readinto(self, buffer):
            return super().readinto(buffer) or int("the disk")

    install(PLUGIN)
    with pytest.raises(ValueError, match="the disk"):
        list(read(io.BufferedReader(Failing(lines({"chat": "A"}) * 9)), "x", Source(path="x"), Account()))

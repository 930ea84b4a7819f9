"""Archives, databases, and the folders in which agents keep them."""

import gzip
import json
import shutil
import sqlite3
import struct
import zipfile
from contextlib import closing

import pytest
import zstandard

from netlift.config.sources import Source
from netlift.landing import decompression
from netlift.landing.discovery import discover
from netlift.landing.file_reader import FileReader
from tests.landing.lakes import landed_ids
from tests.logs import perform
from tests.readers import test_inspect_ai as inspect
from tests.readers import test_opencode as opencode
from tests.readers.reading import inspected, lines, only_session

DEEP = "[" * 600 + "]" * 600


def read(path):
    (file,) = discover(Source(path=str(path)), path.parent)
    reader = FileReader(file, require_consent=False)
    return list(reader.sessions()), [reject.reason for reject in reader.account.rejects], reader.status


def archive(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as target:
        for name, content in members.items():
            target.writestr(
                name, content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
            )
    return path


def zstandard_archive(path, members):
    """`zipfile` cannot write the method, so members are stored compressed, and the directory is amended."""
    packed = {name: zstandard.compress(json.dumps(content).encode()) for name, content in members.items()}
    data = bytearray(archive(path, packed, zipfile.ZIP_STORED).read_bytes())
    place = 0
    while (place := data.find(b"PK\1\2", place + 1)) > 0:
        struct.pack_into("<H", data, place + 10, 93)
    path.write_bytes(data)
    return path


def test_an_eval_log_gives_the_same_session_however_it_is_stored(tmp_path):
    whole = inspect.sample()
    members = {"samples/1_epoch_1.json": whole, "header.json": inspect.HEADER}
    chunked = {
        "_journal/start.json": {"version": 2, "eval": inspect.HEADER["eval"], "plan": {}},
        "samples/1_epoch_1/sample.json": {name: whole[name] for name in ("id", "epoch", "input", "scores")},
        "samples/1_epoch_1/events/10.json": whole["events"][10:],
        "samples/1_epoch_1/events/2.json": whole["events"][2:10],
        "samples/1_epoch_1/events/0.json": whole["events"][:2],
        "samples/1_epoch_1/events/stats.json": {},
        "samples/1_epoch_1/messages/0.json": whole["messages"],
        "samples/1_epoch_1/attachments/0.json": ["make"],
    }
    plain = archive(tmp_path / "a.eval", members)
    (tmp_path / "b.gz").write_bytes(gzip.compress(plain.read_bytes()))
    for path in (
        plain,
        tmp_path / "b.gz",
        zstandard_archive(tmp_path / "c", members),
        archive(tmp_path / "d", chunked),
    ):
        (session,), rejects, _ = read(path)
        assert (session.events, session.success, rejects) == (only_session(inspect.LOG).events, True, []), (
            path
        )


def test_a_bad_sample_is_rejected_alone_and_a_bomb_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(decompression, "MAX_EXPANDED_BYTES", 2**20)
    members = {
        "header.json": inspect.HEADER,
        "samples/1_epoch_1.json": f'{{"id": 1, "input": {DEEP}}}',
        "samples/2_epoch_1.json": inspect.sample(2),
        "samples/3_epoch_1.json": " " * 2**23,
    }
    sessions, rejects, _ = read(archive(tmp_path / "a.eval", members))
    assert [session.session_id for session in sessions] == ["T/2/1"]
    assert "nested too deeply" in rejects[0]
    assert "expands to over" in rejects[-1]


def test_other_archives_and_databases_are_unclaimed_and_damaged_ones_unreadable(tmp_path):
    other = archive(tmp_path / "notes.zip", {"a.json": {"messages": []}})
    with closing(sqlite3.connect(tmp_path / "views.db")) as database:
        database.execute(
            "create view session_message as "
            "with recursive n(i) as (select 1 union all select i from n) select * from n"
        )
    assert read(other) == read(tmp_path / "views.db") == ([], [], "unclaimed")
    (tmp_path / "cut.eval").write_bytes(other.read_bytes()[:40])
    (tmp_path / "cut.db").write_bytes((tmp_path / "views.db").read_bytes()[:200])
    for name in ("cut.eval", "cut.db"):
        _, (reason,), status = read(tmp_path / name)
        assert ("is damaged" in reason, status) == (True, "unreadable")


def test_a_store_gives_what_an_export_does_and_is_left_as_it_was(tmp_path):
    def snapshot(folder):
        return {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.endswith("-shm")}

    (live := tmp_path / "live").mkdir()
    expected = only_session(opencode.export(*opencode.MESSAGES, *opencode.NEWER))
    upgraded = {
        "id": "msg_1",
        "type": "user",
        "time": opencode.MESSAGES[0]["info"]["time"],
        "text": "Mend the build",
    }
    with closing(opencode.open_store(live / "opencode.db")) as database:
        opencode.store(database, "ses_1", [*opencode.MESSAGES, upgraded, *opencode.NEWER])
        database.execute("insert into part values ('prt_z', 'msg_2', 'ses_1', ?)", (DEEP,))
        copy = shutil.copytree(live, tmp_path / "copy", ignore=shutil.ignore_patterns("*-shm"))
        database.execute("begin")
        opencode.store(database, "ses_uncommitted", opencode.NEWER)
        assert read(live / "opencode.db")[0] == [expected]
    for folder in (copy, live):
        before = snapshot(folder), set(folder.iterdir())
        sessions, (reason,), _ = read(folder)
        assert (sessions, "nested too deeply" in reason) == ([expected], True)
        assert (snapshot(folder), set(folder.iterdir())) == before


def test_rows_that_are_only_in_the_write_ahead_log_land_and_deleted_ones_stay(workspace, tmp_path):
    path = tmp_path / "opencode.db"
    with closing(opencode.open_store(path)) as database:
        opencode.store(database, "ses_1", opencode.MESSAGES)
        perform(workspace, ["land"], path)
        database.executescript("delete from session; delete from message; delete from part")
        opencode.store(database, "ses_3", opencode.NEWER)
        perform(workspace, ["land"], path)
    assert landed_ids(workspace) == ["ses_1", "ses_3"]


def test_a_store_and_an_export_of_it_are_one_session_with_its_subagents(tmp_path):
    (tmp_path / "export.json").write_bytes(lines(opencode.export(*opencode.MESSAGES)))
    with closing(opencode.open_store(tmp_path / "opencode.db")) as database:
        opencode.store(database, "ses_1", [*opencode.MESSAGES, *opencode.NEWER])
        for name, parent in (("ses_2", "ses_1"), ("ses_3", "ses_2")):
            opencode.store(
                database, name, [opencode.message(9, "user", opencode.text("Wrong"), id=name)], parent
            )
    found = {name: (each.human_turns, each.tool_calls) for name, each in inspected(tmp_path).items()}
    assert found == {"ses_1": (3, 10)}


LOGS = {
    ".copilot/session-state/a/events.jsonl",
    ".pi/agent/sessions/--w--/a.jsonl",
    ".qwen/projects/w/chats/a.jsonl",
    ".cline/data/sessions/a/a.messages.json",
    ".local/share/opencode/opencode.db",
    ".config/Code/User/workspaceStorage/w/chatSessions/a.jsonl",
    ".vscode-server/data/User/globalStorage/rooveterinaryinc.roo-cline/tasks/a/ui_messages.json",
    "Library/Code/User/globalStorage/saoudrizwan.claude-dev/tasks/a/ui_messages.json",
}
OTHERS = {
    ".copilot/config.json",
    ".pi/agent/auth.json",
    ".qwen/oauth_creds.json",
    ".cline/data/secrets.json",
    ".local/share/opencode/auth.json",
    ".local/share/opencode/opencode.db-wal",
    ".local/share/keyrings/a.jsonl",
    ".config/gh/a.jsonl",
    ".config/keys.json",
    ".config/Code/User/settings.json",
    "Library/Code/User/workspaceStorage/w/GitHub.copilot-chat/transcripts/a.jsonl",
    "Library/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
}


@pytest.mark.parametrize(
    ("pattern", "start"), [("", ""), ("**/*.*[nlb]", ""), (".pi", ".pi"), (".local/share/opencode", ".local")]
)
def test_a_search_finds_the_agents_logs_and_none_of_their_keys(tmp_path, pattern, start):
    for name in LOGS | OTHERS:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = {
        str(file.path.relative_to(tmp_path))
        for file in discover(Source(path=str(tmp_path / pattern)), tmp_path)
    }
    assert found == {name for name in LOGS if name.startswith(start)}

"""`entire:PATH` reads the checkpoints of a real git repository, and leaves it alone."""

import json
import os
import subprocess

import msgspec
import pytest
from typer.testing import CliRunner

from netlift.cli import app
from netlift.config.sources import Source
from netlift.errors import UsageError
from netlift.landing.discovery import discover
from netlift.privacy.pseudonyms import peek_pseudonyms
from netlift.steps.forget import forget
from netlift.steps.shards.land import _File
from tests.landing.agent_logs import as_lines, assembled, claude_code
from tests.landing.lakes import configure, landed_ids, table
from tests.logs import perform, write_log

BRANCH = "refs/heads/entire/checkpoints/v1"
JOANN, PAVEL = "Jo Annis <Jo@acme.test>", "Pavel Novak <pavel@acme.test>"


def git(folder, *arguments, given=None):
    done = subprocess.run(["git", "-C", folder, *arguments], input=given, capture_output=True, check=True)
    return done.stdout.decode()


def checkpoint(repository, name, author, session, *chunks, own_ref=False):
    """Commits a session's transcript, as the Entire CLI does."""
    ref = f"refs/entire/checkpoints/{name[-2:]}/{name}" if own_ref else BRANCH
    folder = "0" if own_ref else f"{name[:2]}/{name[2:]}/0"
    files = {f"full.jsonl{f'.{n:03}' if n else ''}": chunk for n, chunk in enumerate(chunks)}
    files["metadata.json"] = json.dumps(
        {"session_id": session, "created_at": f"2026-06-01T10:{name[-2:]}:00Z"}
    )
    stream = f"commit {ref}\ncommitter {author} 1780000000 +0000\ndata 0\n"
    stream += f"from {ref}^0\n" if git(repository, "for-each-ref", ref) else ""
    for file, content in files.items():
        stream += f"M 644 inline {folder}/{file}\ndata {len(content)}\n{content}\n"
    git(repository, "fast-import", "--quiet", given=stream.encode())


def transcript(name, *said):
    return as_lines(claude_code(name, "/home/ubuntu/some-copy", *said))


def said(workspace):
    events = table(workspace, "events").filter(author="human").unique(["session_id", "key"])
    return dict(events.sort("rank", "position").group_by("session_id").agg("text").rows())


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init", "--quiet", "shop")
    folder = tmp_path / "shop"
    checkpoint(folder, "aa0000000001", JOANN, "grows", transcript("grows", "One"))
    checkpoint(folder, "ab0000000002", PAVEL, "grows", transcript("grows", "One", "Two " * 2000))
    checkpoint(folder, "ac0000000003", PAVEL, "short", transcript("short", "Ask Novak"))
    return folder


def test_both_layouts_give_sessions_of_the_author_in_the_repository(workspace, repository):
    git(repository, "remote", "add", "origin", "https://jo:hunter2@example.test/acme/store.git")
    lines = claude_code("split", "/home/ubuntu/other", "One", "Two")
    checkpoint(
        repository, "01KX000004", JOANN, "split", as_lines(lines[:1]), as_lines(lines[1:]), own_ref=True
    )
    messages = [{"id": text, "type": "user", "content": text} for text in ("One", "Two")]
    halves = (json.dumps({"messages": [message]}) for message in messages)
    checkpoint(repository, "01KX000005", PAVEL, "gemini", *halves, own_ref=True)
    checkpoint(repository, "ad0000000006", "Unknown <unknown@local>", "unsigned", transcript("unsigned"))
    perform(workspace, ["land"], f"entire:{repository}")
    jo, pavel = (peek_pseudonyms(workspace).of("user", f"{name}@acme.test") for name in ("jo", "pavel"))
    users = {"grows": jo, "short": pavel, "split": jo, "gemini": pavel, "unsigned": None}
    assert assembled(workspace, "user_key, project") == {name: (key, "store") for name, key in users.items()}
    texts = said(workspace)
    assert texts["split"] == texts["gemini"] == ["One", "Two"]
    assert (len(texts["grows"]), texts["short"]) == (2, ["Ask [USER]"])


def test_a_side_table_follows_the_author_of_a_session_that_also_shows_an_account(workspace, repository):
    logs = repository.parent / "logs"
    for n in range(12):
        checkpoint(repository, f"b{n:011}", JOANN, f"both{n}", transcript(f"both{n}"))
        write_log(logs / f"{n}.jsonl", *claude_code(f"both{n}", f"/home/jannis{n}/shop"))
    write_log(workspace.root / "teams.csv", "user_id,team", "jo@acme.test,billing")
    configure(workspace, side_tables=[{"path": "teams.csv", "kind": "features"}])
    perform(workspace, ["land"], f"entire:{repository}", logs)
    teams = assembled(workspace, "features ->> 'team'")
    assert {teams[f"both{n}"] for n in range(12)} == {"billing"}


def test_forget_names_the_checkpoints_that_still_hold_a_person(workspace, repository):
    perform(workspace, ["land"], f"entire:{repository}")
    (file,) = forget(workspace, ["pavel@acme.test"]).files
    assert file.startswith("entire:")
    assert file.endswith("/shop/short.jsonl")


def test_a_later_run_reads_only_the_sessions_that_grew(workspace, repository):
    configure(workspace, sources=[{"path": f"entire:{os.path.relpath(repository, workspace.root)}"}])
    perform(workspace, ["land"])
    checkpoint(repository, "ad0000000004", PAVEL, "short", transcript("short", "Ask Novak", "More"))
    perform(workspace, ["land"])
    runs = table(workspace, "files").sort("file")["run_id"]
    assert (len(runs), runs.n_unique()) == (2, 2)
    assert landed_ids(workspace) == ["grows", "short"]
    assert said(workspace)["short"] == ["Ask [USER]", "More"]


def test_a_partial_clone_is_read_as_it_is_and_nothing_in_it_runs_or_changes(workspace, repository, tmp_path):
    git(repository, "config", "uploadpack.allowFilter", "true")
    git(
        tmp_path, "clone", "--quiet", "--mirror", "--filter=blob:limit=4k", f"file://{repository}", "copy.git"
    )
    copy, alarm = tmp_path / "copy.git", tmp_path / "alarm"
    alarm.write_text(f"#!/bin/sh\ntouch {tmp_path / 'ran'}\n")
    alarm.chmod(0o755)
    for setting in (
        "core.fsmonitor",
        "core.pager",
        "diff.external",
        "gpg.program",
        "remote.origin.uploadpack",
    ):
        git(copy, "config", setting, str(alarm))
    (copy / "hooks/reference-transaction").symlink_to(alarm)
    before = {path: path.stat().st_mtime_ns for path in copy.rglob("*")}
    perform(workspace, ["land"], f"entire:{copy}")
    assert said(workspace)["grows"] == ["One"]
    assert sorted(table(workspace, "files")["status"]) == ["read", "read", "unreadable"]
    assert not (tmp_path / "ran").exists()
    assert {path: path.stat().st_mtime_ns for path in copy.rglob("*")} == before


def test_a_shallow_clone_credits_nobody_with_the_history_that_it_lacks(repository, tmp_path):
    branch = "--branch=entire/checkpoints/v1"
    git(tmp_path, "clone", "--quiet", "--depth=1", branch, f"file://{repository}", "copy")
    files = discover(Source(path="entire:copy"), tmp_path)
    assert [file.path.author_email for file in files] == [None, None]


def test_a_worker_gets_the_same_transcript(repository):
    for file in discover(Source(path="entire:."), repository):
        sent = msgspec.msgpack.decode(msgspec.msgpack.encode(_File.of(file)), type=_File)
        assert sent.restore().path == file.path


def test_inspect_shows_the_project_and_a_wrong_path_is_named(workspace, repository, tmp_path, monkeypatch):
    def inspect(path):
        return CliRunner().invoke(app, ["inspect", path, "--json", "--home", str(workspace.root)])

    monkeypatch.chdir(tmp_path)
    shown = [json.loads(line) for line in inspect("entire:shop").stdout.splitlines()]
    assert [(each["project"], each["human_turns"]) for each in shown] == [("shop", 2), ("shop", 1)]
    git(tmp_path, "init", "--quiet", "new")
    (tmp_path / "plain").mkdir()
    for name, problem in {"gone": "does not exist", "new": "no files", "plain": "not a git repo"}.items():
        error = inspect(f"entire:{name}").exception
        assert isinstance(error, UsageError)
        assert problem in str(error)


def test_forgetting_an_account_reaches_the_checkpoints_that_show_it(workspace, repository):
    def commit(name, session):
        checkpoint(repository, name, JOANN, session, as_lines(claude_code(session, "/Users/JoAnn/shop")))
        perform(workspace, ["land"], f"entire:{repository}")

    commit("ad0000000004", "hers")
    erasure = forget(workspace, ["JoAnn"])
    assert (erasure.sessions, erasure.unmatched) == (1, [])
    assert landed_ids(workspace) == ["grows", "short"]
    commit("ae0000000005", "later")
    assert landed_ids(workspace) == ["grows", "short"]

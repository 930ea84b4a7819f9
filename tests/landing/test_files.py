import gzip
import json
import os
from pathlib import Path

import polars as pl
import pytest
import zstandard
from typer.testing import CliRunner

from netlift.cli import app
from netlift.config.sources import Source
from netlift.landing import decompression
from netlift.landing.discovery import discover
from netlift.landing.file_reader import FileReader
from netlift.landing.ledger import read_files
from netlift.workspace import Workspace
from tests.landing.lakes import configure, lake_of, landed_ids, table
from tests.logs import perform, session, write_log
from tests.readers.reading import inspected

COMPRESS = {"gz": gzip.compress, "zst": zstandard.ZstdCompressor(write_checksum=True).compress}


def lines(*ids):
    return "".join(json.dumps(session(name)) + "\n" for name in ids).encode()


def take(path, content):
    path.write_bytes(content)
    (file,) = discover(Source(path=str(path)), path.parent)
    reader = FileReader(file, require_consent=False)
    return [each.session_id for each in reader.sessions()], reader.account


def found(pattern, base):
    return [file.path.relative_to(base).as_posix() for file in discover(Source(path=pattern), base)]


def test_a_log_is_one_session_plain_or_compressed_and_every_file_has_a_fate(workspace):
    workspace.create()
    turns = json.dumps([{"user_input": "Fix it", "agent_output": "Done."}]).encode()
    contents = {f"a.json.{suffix}": compress(turns) for suffix, compress in COMPRESS.items()}
    for name, content in (contents | {"a.json": turns, "b.txt": b"notes", "c.jsonl": b""}).items():
        (workspace.inbox / name).write_bytes(content)
    (workspace.inbox / "d.jsonl").symlink_to("nowhere")
    (workspace.inbox / os.fsdecode(b"e\xff.txt")).write_bytes(b"notes")
    perform(workspace, ["land"])
    assert len(landed_ids(workspace)) == 1
    assert read_files(lake_of(workspace)).select("status", "duplicates").rows() == [
        *[("read", 0), ("read", 1), ("read", 1)],
        *[("unclaimed", 0), ("empty", 0), ("unclaimed", 0), ("unreadable", 0)],
    ]


@pytest.mark.parametrize("suffix", COMPRESS)
def test_a_cut_or_damaged_stream_keeps_what_was_whole(tmp_path, suffix):
    path, first, second = tmp_path / f"a.{suffix}", *map(COMPRESS[suffix], (lines("s1", "s2"), lines("s3")))
    ids, account = take(path, first + second + b"\0" * 9)
    assert (ids, account.pending, account.rejects) == (["s1", "s2", "s3"], 0, [])
    ids, account = take(path, first + second[:40])
    assert (ids, account.pending, account.rejects) == (["s1", "s2"], 1, [])
    ids, account = take(path, first + second[:30] + b"\xff" * 20 + second[50:])
    assert (ids, account.pending) == (["s1", "s2"], 0)
    assert "damaged" in account.rejects[-1].reason


@pytest.mark.parametrize("suffix", COMPRESS)
def test_a_file_that_expands_too_far_is_refused(tmp_path, suffix, monkeypatch):
    monkeypatch.setattr(decompression, "MAX_EXPANDED_BYTES", 1 << 20)
    content = COMPRESS[suffix](lines("s1")) + COMPRESS[suffix](b" " * (8 << 20))
    ids, account = take(tmp_path / "a", content)
    assert ids == ["s1"]
    assert "expands to over 1 MB" in account.rejects[-1].reason


def test_folders_and_globs_pass_over_hidden_files_and_loops(tmp_path):
    base = tmp_path / "logs [1]"
    for name in (
        "a.jsonl",
        "x/b.jsonl",
        "x/c.txt",
        ".git/d.jsonl",
        "x/._b.jsonl",
        ".claude/e.jsonl",
        "../f.jsonl",
    ):
        write_log(base / name)
    (base / "x/loop").symlink_to(base)
    (base / "x/up").symlink_to(tmp_path)
    (base / "x/again.jsonl").symlink_to(base / "a.jsonl")
    os.mkfifo(base / "pipe")
    assert found(".", base) == [".claude/e.jsonl", "a.jsonl", "x/b.jsonl", "x/c.txt"]
    assert found("**/*.jsonl", base) == found("**.jsonl", base) == [".claude/e.jsonl", "a.jsonl", "x/b.jsonl"]
    assert found("x/*.txt", base) == ["x/c.txt"]
    assert found(".git", base) == found(".git/*", base) == [".git/d.jsonl"]
    assert found("none/*", base) == []


def test_inspect_merges_fragments_redacts_and_stores_nothing(workspace, tmp_path):
    address = "jo" + "@example.org"
    write_log(
        tmp_path / "logs/a.jsonl", session(address, "one", "two"), session("ACME-1"), "{oops}", session("no")
    )
    write_log(tmp_path / "logs/b.jsonl", session(address, "2", "3", first_turn=2), session("ACME-1"))
    write_log(tmp_path / "logs/c.jsonl", session("no", consent=False))
    write_log(tmp_path / f"logs/{address}", "notes")
    configure(workspace, privacy={"patterns": "ACME"})
    before = set(Path(workspace.root).rglob("*"))
    result = CliRunner().invoke(app, ["inspect", f"{tmp_path}/log*", "--json", "--home", str(workspace.root)])
    sessions = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(each["session_id"].split("#")[0], each["human_turns"]) for each in sessions] == [
        ("[EMAIL]", 3),
        ("[REDACTED]-1", 1),
    ]
    assert address not in result.output
    assert (
        "Files: 4 found, 1 unclaimed. Records: 7 read, 1 rejected, 0 pending, 0 ignored. "
        "Sessions: 3 readable, 1 duplicate, 2 without consent."
    ) in result.stderr
    assert set(workspace.root.rglob("*")) == before


def test_inspect_counts_the_history_that_a_resumed_session_copied_only_once(tmp_path):
    def prompts(session_id, count):
        line = {"type": "user", "sessionId": session_id, "message": {"content": "Go on"}}
        return [line | {"uuid": f"u{n}", "timestamp": f"2026-06-01T09:0{n}:00Z"} for n in range(count)]

    write_log(tmp_path / "a.jsonl", *prompts("first", 2))
    write_log(tmp_path / "b.jsonl", *prompts("resumed", 3))
    assert {name: each.human_turns for name, each in inspected(tmp_path).items()} == {
        "first": 2,
        "resumed": 1,
    }


def test_lists_of_turns_with_one_file_name_merge_only_if_they_are_copies(workspace, tmp_path):
    def write(folder, name, *prompts):
        write_log(workspace.inbox / folder / name, *({"user_input": prompt} for prompt in prompts))

    def turns_by_session():
        perform(workspace, ["land"])
        rows = table(workspace, "events").group_by("session_id").agg(pl.col("text").unique().sort()).rows()
        return {"".join(texts): name for name, texts in rows}

    write("a", "chat.jsonl", "1", "a")
    write("a", "copy.jsonl", "1")
    write("b", "copy.jsonl", "1", "2")
    assert turns_by_session() == {"1a": "chat", "12": "copy"}
    write("b", "chat.jsonl", "1", "b")
    names = turns_by_session()
    assert set(names) == {"1a", "1b", "12"}
    write("a", "chat.jsonl", "1", "a", "z")
    write("c", "chat.jsonl", "1", "b")
    grown = {"1az": names["1a"], "1b": names["1b"], "12": "copy"}
    assert turns_by_session() == grown
    workspace = Workspace(workspace.root.rename(tmp_path / "moved"))
    assert turns_by_session() == grown
    assert len(inspected(workspace.inbox)) == 3

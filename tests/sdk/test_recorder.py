import json
import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from netlift import Recorder
from netlift.lake import Lake
from netlift.sdk import spool
from tests.conftest import ROOT
from tests.logs import built, perform, session, write_log


def python(code, workspace, **options):
    environment = {**os.environ, "NETLIFT_HOME": str(workspace.root)}
    return subprocess.Popen([sys.executable, "-c", code], env=environment, **options)


def records(workspace):
    return [
        json.loads(line) for path in spool.spooled(workspace.root) for line in path.read_bytes().splitlines()
    ]


def test_the_sdk_loads_only_the_standard_library(workspace):
    code = (
        "import sys; before = set(sys.modules); from netlift import Recorder, Router\n"
        "assert {m.split('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names == {'netlift'}"
    )
    assert python(code, workspace).wait() == 0


def test_the_docs_example_runs_and_lands_as_one_session(workspace, tmp_path):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/experiments.md").read_text(), re.S)[1]
    assert python(example, workspace, cwd=tmp_path).wait() == 0
    perform(workspace, ["land", "label"])
    assert built(workspace, "select success, task_type from landed.sessions") == [(True, "coding")]
    assert built(
        workspace, "select turn, coalesce(author, tool, value), exit_code from landed.events order by seq"
    ) == [
        (1, "human", None),
        (1, "shell", 1),
        (1, "shell", 0),
        (1, "read_file", None),
        (1, "agent", None),
        (2, "up", None),
    ]
    assert spool.spooled(workspace.root) == []


def test_no_line_is_lost_while_threads_and_processes_write_and_files_are_removed(workspace):
    code = """
import netlift, os, concurrent.futures as futures
recorder = netlift.Recorder()
def talk(name):
    for turn in range(150):
        recorder.session(f"{os.getpid()}-{name}").user("Go on")
recorder.session("before the fork")
child = os.fork()
list(futures.ThreadPoolExecutor(3).map(talk, range(3)))
if child:
    os.waitpid(child, 0)
"""
    taken, writers = [], [python(code, workspace) for _ in range(2)]

    def take(path):
        taken.extend(map(json.loads, path.read_bytes().splitlines()))
        return True

    while any(writer.poll() is None for writer in writers):
        for path in spool.spooled(workspace.root):
            spool.remove_if(path, take)
        threading.Event().wait(0.002)
    turns = [(r["session_id"], r["first_turn"]) for r in taken + records(workspace) if r["turns"]]
    assert len(turns) == len(set(turns)) == 2 * 2 * 3 * 150


def test_workers_that_share_a_session_never_overwrite_each_others_turns(workspace):
    def turn(text):
        Recorder(workspace.root).session("shared").user(text)

    list(ThreadPoolExecutor(4).map(turn, "abcdefgh"))
    assert sorted(r["first_turn"] for r in records(workspace) if r["turns"]) == list(range(1, 9))


def test_a_killed_process_keeps_its_finished_turns_and_its_file_goes_once_landed(workspace):
    code = """
import netlift, os, signal
session = netlift.Recorder().session("s1")
session.user("One"); session.command("ls", 0); session.reply("Done")
session.user("Two"); session.command("pwd", 0)
os.kill(os.getpid(), signal.SIGKILL)
"""
    python(code, workspace).wait()
    [path] = spool.spooled(workspace.root)
    with path.open("ab") as file:
        file.write(b'{"session_id": "s1", "turns": [{"user_inp')
    perform(workspace, ["land", "label"])
    said = built(workspace, "select coalesce(command, text) from landed.events order by seq")
    assert said == [("One",), ("ls",), ("Done",), ("Two",)]
    assert not path.exists()


def test_only_the_recorders_wholly_landed_files_are_removed(workspace, tmp_path):
    Recorder(workspace.root).session("bad", complexity="enormous").user("Hello")
    [rejected] = spool.spooled(workspace.root)
    own = [
        write_log(workspace.inbox / name, session(name))
        for name in ("a.jsonl", "recorder/netlift-mine.jsonl")
    ]
    live = Recorder(workspace.root).session("good")
    live.user("First")
    perform(workspace, ["land"], write_log(tmp_path / "elsewhere.jsonl", session("elsewhere")))
    assert len(spool.spooled(workspace.root)) == 2

    perform(workspace, ["land"])
    assert spool.spooled(workspace.root) == [rejected]
    assert all(path.exists() for path in own)
    live.user("Second")
    perform(workspace, ["land"])
    lake = Lake(str(workspace.lake))
    events = lake.read(lake.parts("events")).filter(pl.col("session_id") == "good")
    assert set(events.select("turn", "text").rows()) == {(1, "First"), (2, "Second")}


def test_nothing_raises_into_the_host_and_refused_lines_are_written_later(workspace, caplog):
    workspace.root.write_text("a file where the folder should be")
    loop = {}
    loop["self"] = loop
    recorded = Recorder(workspace.root).session("s1", features={"size": float("nan")})
    recorded.user(b"\xff caf\xc3\xa9")
    recorded.tool("edit", loop, object())
    recorded.command("ls", "not a code")
    recorded.feedback("sideways")
    recorded.reply(unknown="argument")
    assert "The Recorder failed" in caplog.text

    workspace.root.unlink()
    recorded.reply("Done \ud83d")
    [turn] = records(workspace)[-1]["turns"]
    assert (turn["user_input"], len(turn["agent_actions"])) == ("\ufffd café", 1)


def test_a_session_without_consent_writes_nothing(workspace):
    with Recorder(workspace.root).session("s1", consent=False) as recorded:
        recorded.user("Private")
    assert records(workspace) == []
